import {
  apiErrorOf,
  CustomResourceDefinition,
  findCondition,
  isConditionTrue,
  isProtected,
  requireUnprotected,
  type KubeObject,
  type Run,
} from '@pentad/shared-runtime';
import { sleep } from '@pentad/shared-runtime/time';
import { FIELD_MANAGER } from '../api/names.ts';
import { describeManifest, isKind } from '../render/manifest.ts';
import { USUAL_KINDS } from './installed.ts';
import type { Planned } from './plan.ts';
import { withoutUndeclaredFields } from './undeclared.ts';

const ESTABLISHED = { timeoutMs: 60_000, pollMs: 100 };
const Job = { group: 'batch', kind: 'Job' };

/** Fails on an object that the server would refuse, without changing it. */
export async function rehearse(run: Run<KubeObject>, change: Planned): Promise<void> {
  try {
    await apply(run, change, { dryRun: true });
  } catch (error) {
    if (!needsRecreating(error, change)) throw new Error(describeManifest(change.object), { cause: error });
    requireUnprotected(run.object, `delete ${describeManifest(change.object)} to make it anew`);
  }
}

/** Applies in place, or else deletes and creates. Returns the object as stored. */
export async function write(run: Run<KubeObject>, change: Planned): Promise<KubeObject> {
  const { kind, object, live } = change;
  try {
    return await apply(run, change).catch(async (error: unknown) => {
      if (!live || !needsRecreating(error, change) || isProtected(run.object)) throw error;
      await run.client.delete(kind, live.metadata, { uid: live.metadata.uid });
      return apply(run, change);
    });
  } catch (cause) {
    throw new Error(describeManifest(object), { cause });
  }
}

/** A create drops an unknown field and an apply refuses it. Vendors test their bundles with creates. */
async function apply(run: Run<KubeObject>, change: Planned, { dryRun = false } = {}): Promise<KubeObject> {
  try {
    return await run.client.apply(change.kind, change.object, { fieldManager: FIELD_MANAGER, dryRun });
  } catch (error) {
    const { object, dropped } = withoutUndeclaredFields(change.object, apiErrorOf(error)?.message ?? '');
    if (dropped.length === 0) throw error;
    const message = `Left out of ${describeManifest(object)} what its kind does not have: ${dropped.join(', ')}`;
    if (!dryRun) run.event({ type: 'Warning', reason: 'UnknownFieldDropped', message });
    return apply(run, { ...change, object }, { dryRun });
  }
}

/** Only if nothing else is wrong with the new object, and only for kinds that take no data with them. */
function needsRecreating(error: unknown, { object }: Planned): boolean {
  const refusal = apiErrorOf(error);
  const causes = refusal?.reason === 'Invalid' ? (refusal.details.causes ?? []) : [];
  const isImmutable = causes.every(({ message = '' }) =>
    /immutable|cannot change roleRef|may not change/.test(message),
  );
  return causes.length > 0 && isImmutable && isKind(object, ...USUAL_KINDS, Job);
}

/** It takes the API server a moment, which is too short to be worth a requeue and a second rendering. */
export async function untilEstablished({ client, clock, signal }: Run<KubeObject>, name: string): Promise<void> {
  if (client.isDryRun) return;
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
