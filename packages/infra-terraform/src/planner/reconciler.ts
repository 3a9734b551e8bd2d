import {
  anyOf,
  changed,
  describeError,
  Failure,
  generationChanged,
  isHandledByRuntime,
  keyOf,
  labelsChanged,
  ReconcileError,
  Stalled,
  Waiting,
  watch,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { isMachine } from '../api/child.ts';
import { REASON } from '../api/names.ts';
import { resolve, type Terraform } from '../api/resources.ts';
import type { GitRepository } from '../flux/sources.ts';
import { ignoring } from '../git-hosts/api.ts';
import type { PullRequest } from '../git-hosts/repository.ts';
import { forkNotice, markerOf } from './comments.ts';
import { copyRefOf, isCopy, requestNumberOf } from './copies.ts';
import { targetOf } from './hosts.ts';
import { deleteCopy, ensureCopy, ensureSource } from './objects.ts';
import { answerCommands, report } from './reporting.ts';
import type { Scope } from './scope.ts';
import { baseBranchOf, matchJob, pathsOf } from './selection.ts';
import type { Planner } from './services.ts';
import { isPlanned } from './settings.ts';

const CONCURRENCY = 4;

/** It writes nothing to a listed object, whose status is the controller's. Its setbacks show as Events there. */
export function primaryReconciler(planner: Planner): Reconciler<Terraform> {
  const { objects, sources, configMaps, flags } = planner;
  const primariesOf = (object: Terraform): Terraform[] => (isCopy(object) ? planner.primariesOf(object) : [object]);
  return {
    name: 'branch-planner',
    for: objects,
    when: anyOf(generationChanged, labelsChanged),
    ignore: (object) => isCopy(object) || isMachine(object) || object.spec.sourceRef.kind !== 'GitRepository',
    concurrency: CONCURRENCY,
    watches: [
      watch(objects, (object) => (isCopy(object) ? primariesOf(object) : [])),
      watch(
        sources,
        ({ metadata }) => planner.usersOf(metadata).flatMap(primariesOf),
        changed<GitRepository>(({ spec, status }) => [spec, status]),
      ),
      watch(configMaps, () => objects.list()),
    ],
    async reconcile(run) {
      const pollMs = flags['polling-interval'];
      if (!isPlanned(run.object, planner.settings())) return undefined;
      try {
        await poll(await scopeOf(run, planner));
      } catch (error) {
        if (error instanceof Waiting || isHandledByRuntime(error, run.signal)) throw error;
        const reason = error instanceof ReconcileError ? error.reason : REASON.planningRequestsFailed;
        const retryAfterMs = (error instanceof Failure ? error.retryAfterMs : undefined) ?? pollMs;
        throw new Failure(reason, describeError(error), { cause: error, retryAfterMs });
      }
      return { requeueAfterMs: pollMs };
    },
  };
}

async function scopeOf({ object: primary, client, log, signal }: Run<Terraform>, planner: Planner): Promise<Scope> {
  const { namespace = '' } = primary.metadata;
  const { flags } = planner;
  const allowed = flags['allowed-namespaces'];
  if (allowed.length > 0 && !allowed.includes(namespace)) {
    const advice = "add it to the chart's runner.serviceAccount.allowedNamespaces";
    throw new Stalled(REASON.accessDenied, `The branch planner does not plan in the namespace ${namespace}: ${advice}`);
  }
  const ref = resolve(primary, primary.spec.sourceRef);
  if (ref.namespace !== namespace && !flags['allow-cross-namespace-refs']) {
    throw new Stalled(
      REASON.accessDenied,
      `The branch planner needs --allow-cross-namespace-refs for the source ${keyOf(ref)}`,
    );
  }
  const source = planner.sources.get(ref);
  if (!source) throw new Waiting(REASON.artifactFailed, `The GitRepository ${keyOf(ref)} does not exist: create it`);
  const settings = planner.settings();
  const repository = await planner.hosts.open(targetOf(source, settings));
  return { planner, settings, client, log, signal, primary, source, repository, info: await repository.info() };
}

/** One request that fails stops no other. */
async function poll(scope: Scope): Promise<void> {
  const { planner, primary, repository } = scope;
  const requests = new Map((await repository.openRequests()).map((request) => [request.number, request]));
  const numbers = new Set([...requests.keys(), ...planner.copiesOf(primary).map(requestNumberOf).filter(Boolean)]);
  const errors: unknown[] = [];
  for (const number of numbers) {
    try {
      // A list skips an entry when an earlier one is closed between two pages.
      await follow(scope, number, requests.get(number) ?? (await repository.host.request(number).catch(ignoring(404))));
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

async function follow(scope: Scope, number: number, request: PullRequest | undefined): Promise<void> {
  const { planner, primary, client, repository } = scope;
  const existing = planner.objects.get(copyRefOf(primary, number));
  const isRelevant = request !== undefined && (await concerns(scope, request));
  if (!isRelevant || request.isFork) {
    if (existing && isCopy(existing)) await deleteCopy(client, existing);
    if (!isRelevant) return;
    const marker = markerOf(await planner.clusterId(), number);
    return repository.publishNotice(number, { marker, body: forkNotice(marker) });
  }
  if (primary.spec.suspend || request.headCommit === '') return;
  const copy = await ensureCopy(scope, request);
  if (!copy) return;
  const source = await ensureSource(scope, request);
  await report(scope, { request, source, copy });
  await answerCommands(scope, request);
}

async function concerns(
  { planner, primary, source, settings, repository, info, signal }: Scope,
  request: PullRequest,
): Promise<boolean> {
  const isSkipped = !request.isOpen || (request.isDraft && settings.skipDrafts);
  if (isSkipped || request.baseBranch !== baseBranchOf(source, info.defaultBranch)) return false;
  const files = primary.spec.branchPlanner?.enablePathScope ? await repository.changedFiles(request) : undefined;
  return !files || planner.jobs.run(matchJob, { ...pathsOf(primary), files }, signal);
}
