import { readFile, writeFile } from 'node:fs/promises';
import { isConflict, keyOf } from '@pentad/shared-runtime';
import { decodeText } from '@pentad/shared-runtime/data';
import { APPROVE_PLAN, REQUESTED_AT } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { approvesAutomatically, neverApplies } from '../plans/approval.ts';
import { readablePlanOf } from '../plans/readable.ts';
import { requestReplan } from '../plans/requests.ts';
import { describeDestroyed } from '../plans/status.ts';
import { describeCounts } from '../tofu/plan.ts';
import {
  awaitPass,
  confirm,
  objectOf,
  readyOf,
  reportReadiness,
  say,
  succeed,
  timeoutMsOf,
  type Command,
  type Context,
} from './command.ts';
import { withApproval } from './manifest-file.ts';

/** A plan in JSON stands alone, so that it can be piped. */
async function sayPlan({ client }: Context, object: Terraform): Promise<'json' | 'text'> {
  const format = object.spec.storeReadablePlan;
  const plan = object.status?.plan ?? {};
  const text = format === 'none' ? undefined : await readablePlanOf(client, object, { format });
  say(text?.trimEnd() ?? 'There is no readable plan. Set spec.storeReadablePlan to human or json to get one.');
  if (text !== undefined) return format === 'json' ? 'json' : 'text';
  if (plan.changes) say(`Plan: ${describeCounts(plan.changes)}.`);
  if (plan.destroyed) say(`It destroys or replaces ${describeDestroyed(plan)}.`);
  return 'text';
}

async function showPlan(context: Context, object: Terraform): Promise<void> {
  if (!object.status?.plan?.pending) {
    say('There is no plan pending.');
    return;
  }
  if ((await sayPlan(context, object)) === 'json') return;
  say('', readyOf(object).message ?? '');
  if (!neverApplies(object)) say(`To approve it, run: tfctl approve ${context.name} -n ${context.namespace} [-f FILE]`);
}

async function approveInFile(file: string, { metadata }: Terraform, id: string): Promise<void> {
  const bytes = await readFile(file);
  // Windows PowerShell writes UTF-16, with a byte order mark.
  const mark = bytes.subarray(0, 3).toString('hex');
  const edited = (/^(fffe|feff|efbbbf)/.test(mark) ? '\uFEFF' : '') + withApproval(decodeText(bytes), metadata, id);
  const encoded = Buffer.from(edited, /^(fffe|feff)/.test(mark) ? 'utf16le' : 'utf8');
  await writeFile(file, mark.startsWith('feff') ? encoded.swap16() : encoded);
  succeed('Plan approval set. Please commit and push to continue.');
}

async function approveInCluster(context: Context, object: Terraform, id: string): Promise<void> {
  const { client, values } = context;
  const timeoutMs = timeoutMsOf(context);
  await sayPlan(context, object);
  if (object.status?.plan?.held) say(`Mind that ${object.status.plan.held}.`);
  await confirm(context, `Apply ${id}?`);
  // The annotation leaves `auto` in place, and counts where the same ID in the spec is older than the plan.
  const byAnnotation = approvesAutomatically(object) || object.spec.approvePlan === id;
  const requestedAt = new Date().toISOString();
  const annotations = { [REQUESTED_AT]: requestedAt, ...(byAnnotation && { [APPROVE_PLAN]: id }) };
  const metadata = { resourceVersion: object.metadata.resourceVersion, annotations };
  await client
    .patch(Terraform, object.metadata, { metadata, spec: byAnnotation ? {} : { approvePlan: id } })
    .catch((error: unknown) => {
      throw isConflict(error)
        ? new Error('the object changed while you read the plan, so nothing was approved: try again')
        : error;
    });
  succeed(`Plan ${id} approved for ${keyOf(object.metadata)}`);
  if (!values.wait) return;
  const after = await awaitPass(context, requestedAt, timeoutMs);
  reportReadiness(after);
  if (after.status?.plan?.lastApplied !== id) throw new Error(`${id} was not applied`);
}

export const PLAN_COMMANDS: Record<string, Command> = {
  'show plan': {
    argument: 'NAME',
    description: 'Show the plan that waits',
    run: async (context) => showPlan(context, await objectOf(context)),
  },
  approve: {
    argument: 'NAME',
    description: 'Show that plan and approve it, in the cluster or in a manifest',
    options: ['filename', 'yes', 'wait', 'timeout'],
    async run(context) {
      const object = await objectOf(context);
      const id = object.status?.plan?.pending;
      if (!id) {
        say('no plan pending');
        return;
      }
      if (neverApplies(object)) throw new Error(`${keyOf(object.metadata)} only plans, so no approval would apply it`);
      const file = context.values.filename;
      await (file === undefined ? approveInCluster(context, object, id) : approveInFile(file, object, id));
    },
  },
  replan: {
    argument: 'NAME',
    description: 'Make a new plan, and show what came of it',
    options: ['timeout'],
    async run(context) {
      const timeoutMs = timeoutMsOf(context, '2m');
      const object = await objectOf(context);
      const key = keyOf(object.metadata);
      if (object.spec.suspend) throw new Error(`${key} is suspended: resume it first`);
      if (object.status?.applying) throw new Error(`${key} is being applied: wait until that has ended`);
      const requestedAt = await requestReplan(context.client, object);
      succeed(`Replan requested for ${key}`);
      const after = await awaitPass(context, requestedAt, timeoutMs);
      if (after.status?.plan?.pending && readyOf(after).status !== 'False') await showPlan(context, after);
      else reportReadiness(after);
    },
  },
};
