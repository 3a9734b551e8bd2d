import { conflict, Failure, step, type Client, type Run } from '@pentad/shared-runtime';
import { isMachine } from '../api/child.ts';
import { hasUnsafeInteger, parseExactJson } from '../api/exact-json.ts';
import { wantsGlassBroken } from '../api/glass.ts';
import { breakableLocks } from '../api/locks.ts';
import { REASON } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { memoOf, updateMemo } from '../api/state-memo.ts';
import type { Artifact } from '../flux/sources.ts';
import type { Services } from '../services.ts';
import type { Standing } from '../state/owner.ts';
import { holdForShell } from './break-glass.ts';
import { claimState, holdState } from './owning.ts';
import { required, type RunnerSession } from './runner-session.ts';
import { refuseLostState } from './state-presence.ts';
import { setStage, showsStages, showStage, STAGE, warn } from './status/messages.ts';
import { dropOutdatedPlan, recordStanding, type Initialized } from './status/state.ts';

interface Start {
  session: RunnerSession;
  /** Absent when the pass uses the kept module. */
  artifact: Artifact | undefined;
  hasStateSecret: boolean;
}

/** Gets the runner to the point where it can plan, and finds out whose the state is. */
export async function prepare(
  run: Run<Terraform>,
  start: Start,
  services: Services,
): Promise<{ standing: Standing; differences: string[] }> {
  const { object } = run;
  // Machines come by the dozen, and their parents show no stage.
  if (showsStages(run) && !isMachine(object)) await showStage(run, STAGE.initializing);
  const initialized = await initialize(run, start, services).catch((error: unknown) => {
    // Whoever deletes the rescued state gives up what only that one held.
    if (error instanceof Failure && error.reason === REASON.stateNotSaved) updateMemo(object, { unfinished: true });
    throw error;
  });
  const { state, undeclared, isThrowaway, differences } = initialized;
  if (undeclared.length > 0 && showsStages(run)) {
    warn(run, REASON.undeclaredVariable, `The module declares no variable called ${undeclared.join(' or ')}`);
  }
  if (wantsGlassBroken(object)) await holdForShell(run, start.session, services);
  if (!isThrowaway) refuseLostState(object, state);
  dropOutdatedPlan(object, state);
  if (showsStages(run)) setStage(run, STAGE.planning);

  const standing = await claimState(run, initialized, services);
  recordStanding(run, initialized, standing);
  if (standing.type !== 'contested') services.latestStates.remember(object);
  await holdState(run, services.lookups);
  return { standing, differences };
}

async function initialize(
  { object, client, ownership, signal }: Run<Terraform>,
  { session, artifact, hasStateSecret }: Start,
  { downloader, maxExtractedBytes, localBackend, setupTimeoutMs }: Services,
): Promise<Initialized> {
  await step({ reason: REASON.artifactFailed }, async () => {
    if (artifact) await downloader.deliver(artifact, session.handle.runner, signal);
  });
  const { state, outputsSecret, availableOutputs, lastAppliedRevision, lock } = object.status ?? {};
  const isNew = !memoOf(object) && !state && !ownership.inherited && !hasStateSecret;
  const status = { state, outputsSecret, availableOutputs, lastAppliedRevision };
  const request = {
    object: JSON.stringify({ ...(await withExactNumbers(object, client)), status }),
    maxExtractedBytes,
    localBackend,
    breakableLocks: breakableLocks(object),
    deadHolders: lock?.deadHolders ?? [],
    refusesOwnBackend: isNew && !object.spec.backendConfig && !object.spec.cloud,
    lacksArtifact: !artifact,
  };
  const result = await session.take({ prepare: request }, { timeoutMs: setupTimeoutMs });
  return { ...required(result.prepared), state: required(result.state) };
}

/** The cache has rounded any integer above 2^53, so an object with one is read again. */
async function withExactNumbers(object: Terraform, client: Client): Promise<Terraform> {
  if (!hasUnsafeInteger([object.spec.values, object.spec.vars])) return object;
  const { metadata, spec } = await client.with({ parse: parseExactJson }).get(Terraform, object.metadata);
  if (metadata.generation !== object.metadata.generation) throw conflict('the object has changed');
  return { ...object, spec };
}
