import {
  apiErrorOf,
  CustomResourceDefinition,
  findCondition,
  isConditionTrue,
  sleep,
  type Client,
  type Kind,
  type KubeObject,
  type Run,
} from '@pentad/shared-runtime';
import { FIELD_MANAGER } from '../api/names.ts';
import { describeManifest, isKind, type Manifest } from '../render/manifest.ts';
import { USUAL_KINDS } from './installed.ts';

const ESTABLISHED = { timeoutMs: 60_000, pollMs: 100 };
const Job = { group: 'batch', kind: 'Job' };

/** One object to apply. */
export interface Change {
  kind: Kind;
  object: Manifest;
  live: KubeObject | undefined;
}

/** Fails on an object that the server would refuse, without changing it. */
export async function rehearse(client: Client, change: Change): Promise<void> {
  try {
    await client.apply(change.kind, change.object, { fieldManager: FIELD_MANAGER, dryRun: true });
  } catch (error) {
    if (!needsRecreating(error, change)) throw new Error(describeManifest(change.object), { cause: error });
  }
}

/** Applies in place, or else deletes and creates. Returns the object as stored. */
export async function write(client: Client, change: Change): Promise<KubeObject> {
  const { kind, object, live } = change;
  const apply = (): Promise<KubeObject> => client.apply(kind, object, { fieldManager: FIELD_MANAGER });
  try {
    return await apply().catch(async (error: unknown) => {
      if (!live || !needsRecreating(error, change)) throw error;
      await client.delete(kind, live.metadata, { uid: live.metadata.uid });
      return apply();
    });
  } catch (cause) {
    throw new Error(describeManifest(object), { cause });
  }
}

/** Only if nothing else is wrong with the new object, and only for kinds that take no data with them. */
function needsRecreating(error: unknown, { object }: Change): boolean {
  const refusal = apiErrorOf(error);
  const causes = refusal?.reason === 'Invalid' ? (refusal.details.causes ?? []) : [];
  const isImmutable = causes.every(({ message = '' }) =>
    /immutable|cannot change roleRef|may not change/.test(message),
  );
  return causes.length > 0 && isImmutable && isKind(object, ...USUAL_KINDS, Job);
}

/** It takes the API server a moment, which is too short to be worth a requeue and a second rendering. */
export async function untilEstablished({ client, clock, signal }: Run<KubeObject>, name: string): Promise<void> {
  const giveUpAt = clock.now() + ESTABLISHED.timeoutMs;
  for (;;) {
    const conditions = (await client.get(CustomResourceDefinition, { name })).status?.conditions;
    if (isConditionTrue(conditions, 'Established')) return;
    const names = findCondition(conditions, 'NamesAccepted');
    if (names?.status === 'False' || clock.now() > giveUpAt) {
      throw new Error(`the CRD ${name} is not established: ${names?.message ?? 'the API server gives no reason'}`);
    }
    await sleep(clock, ESTABLISHED.pollMs, signal);
  }
}
