import {
  describeObject,
  findCondition,
  printable,
  READY,
  resourceName,
  SetupError,
  type KindGuide,
} from '@pentad/shared-runtime';
import { formatYamlDocuments, valueAt } from '@pentad/shared-runtime/data';
import { targetOf, type Found, type Session } from '../cluster/session.ts';
import { conditionsOf, waitingPlanOf } from '../health/verdict.ts';
import { print, type DataFormat } from '../output.ts';

interface WaitingPlan extends Found {
  id: string;
  approval: NonNullable<KindGuide['approval']>;
}

export async function plan(session: Session, target: string, { output }: { output: DataFormat }): Promise<number> {
  const { kind, object, id, approval } = await readPlan(session, target);
  const details = Object.entries(approval.details).map(
    ([heading, path]) => [heading, valueAt(object, path.split('.'))] as const,
  );
  const { message } = findCondition(conditionsOf(object), READY) ?? {};
  const shown = { object: describeObject(object), plan: id, ...Object.fromEntries(details), message };
  const { namespace, name } = object.metadata;
  const command = `pentad approve ${kind.kind.toLowerCase()}/${name} ${id}${namespace ? ` -n ${namespace}` : ''}`;
  print(output, shown, () => printable(`${formatYamlDocuments([shown])}\nTo apply it: ${command}\n`));
  return 0;
}

/** The ID is always typed, so that nobody approves a plan which replaced the one that they read. */
export async function approve(session: Session, target: string, typedId: string): Promise<number> {
  const { kind, object, id, approval } = await readPlan(session, target);
  if (id !== typedId)
    throw new SetupError(`the plan that waits is ${id}, not ${typedId}: read it with \`pentad plan ${target}\``);
  await session.client.patch(kind, object.metadata, { metadata: { annotations: { [approval.annotation]: id } } });
  process.stdout.write(`${describeObject(object)}: approved ${id}\n`);
  return 0;
}

async function readPlan(session: Session, target: string): Promise<WaitingPlan> {
  const { kind, ref } = targetOf(session, target);
  if (kind.isPentads && !kind.guide) {
    throw new SetupError(`this needs the right to get the CustomResourceDefinition ${resourceName(kind)}`);
  }
  const { approval } = kind.guide ?? {};
  if (!approval) throw new SetupError(`a ${kind.kind} has no plans`);
  const object = await session.client.get(kind, ref);
  const id = waitingPlanOf({ kind, object });
  if (id) return { kind, object, id, approval };
  const { message, reason = 'no controller has reported on it' } = findCondition(conditionsOf(object), READY) ?? {};
  throw new SetupError(`no plan of ${describeObject(object)} waits for approval: ${message || reason}`);
}
