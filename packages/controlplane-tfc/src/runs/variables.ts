import { createHmac } from 'node:crypto';
import { beside, secretText, Stalled, Waiting } from '@pentad/shared-runtime';
import { formatBytes, MIB } from '@pentad/shared-runtime/data';
import { workspaceKey, type Variable } from '../api/workspace.ts';
import type { SecretVariable } from '../tfe/client.ts';
import type { WorkspaceVariable } from '../tfe/models.ts';
import { unlessNotFound } from '../tfe/transport.ts';
import { beforeWriting, type Session } from './session.ts';

const OURS = 'Set by Kubernetes Cluster API';
const MAX_SECRET_LENGTH = MIB;

export interface VariablePlan {
  /** For each variable that the workspace supplies, what changes when its value does. */
  versions: [name: string, versions: string[]][];
  writes: SecretVariable[];
}

export async function observeVariables(session: Session): Promise<VariablePlan> {
  const { object, tfe, workspace } = session;
  const listed = (object.spec.variables ?? []).filter(({ value }) => value === undefined);
  if (listed.length === 0) return { versions: [], writes: [] };
  const fromSecrets = await resolveAll(session, listed);
  // Older Terraform Enterprise cannot list variable sets, and a token may run without reading any variable.
  const visible =
    (await unlessNotFound(tfe.variables(workspace.id, 'all-vars'))) ??
    (await unlessNotFound(tfe.variables(workspace.id, 'vars'))) ??
    [];
  const byName = Map.groupBy(visible, ({ key }) => key);
  const versions = listed
    .map(({ name }) => name)
    .sort()
    .map((name): VariablePlan['versions'][number] => {
      const ours = fromSecrets.get(name);
      return [name, ours ? [ours.description] : (byName.get(name) ?? []).map(({ version }) => version).sort()];
    });
  const isStored = ({ key, description }: SecretVariable): boolean =>
    (byName.get(key) ?? []).some((each) => each.description === description);
  return { versions, writes: [...fromSecrets.values()].filter((each) => !isStored(each)) };
}

/** A sensitive value cannot be read back, so one that a person has set is never overwritten. */
export async function writeVariables(session: Session, writes: readonly SecretVariable[]): Promise<void> {
  const { tfe, workspace, object } = session;
  if (writes.length === 0) return;
  await beforeWriting(session, "set the workspace's variables");
  const own = new Map((await tfe.variables(workspace.id, 'vars')).map((each) => [each.key, each]));
  for (const wanted of writes) {
    const existing = own.get(wanted.key);
    if (existing && !isOurs(existing)) {
      const problem = `Workspace ${workspaceKey(object)} has a variable ${wanted.key} that someone else has set`;
      throw new Stalled('VariableInUse', `${problem}; delete it there, or remove valueFrom to use it`);
    }
    await tfe.setSecretVariable(workspace.id, { ...wanted, id: existing?.id });
  }
}

/** Takes the values that came from Secrets out of the workspace, also those that the spec no longer lists. */
export async function removeSecretVariables({ tfe, workspace }: Session): Promise<void> {
  // A token that may not read variables has written none.
  const all = (await unlessNotFound(tfe.variables(workspace.id, 'vars'))) ?? [];
  for (const variable of all.filter(isOurs)) await tfe.deleteVariable(workspace.id, variable);
}

/** Those that can be read now, to keep them out of an error's text. */
export async function secretValues(session: Session): Promise<string[]> {
  const values = await readValues(session, session.object.spec.variables ?? []);
  return [session.token.value, ...values.flatMap(({ text }) => text ?? [])];
}

function isOurs({ description }: WorkspaceVariable): boolean {
  return description.startsWith(OURS);
}

async function readValues(
  { object, services }: Session,
  variables: readonly Variable[],
): Promise<{ variable: Variable; text: string | undefined }[]> {
  const values = [];
  let length = 0;
  for (const variable of variables) {
    if (!variable.valueFrom) continue;
    const { name = '', key } = variable.valueFrom.secretKeyRef;
    const secret = await services.secrets.find(beside(object, name));
    const text = secret && secretText(secret, key);
    length += text?.length ?? 0;
    if (length > MAX_SECRET_LENGTH) {
      const limit = formatBytes(MAX_SECRET_LENGTH);
      throw new Stalled('InvalidSpec', `Together, the valueFrom variables are larger than the limit of ${limit}`);
    }
    values.push({ variable, text });
  }
  return values;
}

async function resolveAll(session: Session, variables: readonly Variable[]): Promise<Map<string, SecretVariable>> {
  const resolved = (await readValues(session, variables)).map(({ variable, text: value }) => {
    if (value === undefined) {
      const { name = '', key = '' } = variable.valueFrom?.secretKeyRef ?? {};
      const message = `The variable ${variable.name} needs the key ${key} in Secret "${name}"; create it, or correct valueFrom`;
      throw new Waiting('VariableNotFound', message, { severity: 'Warning' });
    }
    // A sensitive value cannot be read back, so its description vouches for it: keyed, as a plain digest could be guessed.
    const version = createHmac('sha256', session.token.value).update(value).digest('hex').slice(0, 16);
    return [variable.name, { key: variable.name, value, description: `${OURS} (${version})` }] as const;
  });
  return new Map(resolved);
}
