import { randomBytes } from 'node:crypto';
import {
  describeError,
  Failure,
  isAlreadyExists,
  isDeleting,
  isForbidden,
  isHandledByRuntime,
  Pod,
  Waiting,
  type ObjectRef,
  type Run,
} from '@pentad/shared-runtime';
import { deadline, sleep, TimeoutError } from '@pentad/shared-runtime/time';
import { GLASS_STEP, wantsGlassBroken } from '../api/glass.ts';
import { REASON } from '../api/names.ts';
import { statusOf, type Terraform } from '../api/resources.ts';
import type { Certificates } from './certificates.ts';
import { blockEviction, setOwners } from './eviction.ts';
import { CONTAINER, podRef, PROTOCOL, PROTOCOL_ANNOTATION, SPEC_HASH_ANNOTATION } from '../api/runner-pod.ts';
import { evictionOf } from './pod-events.ts';
import { imageOf, podOf, specHashOf, type PodSettings } from './pod-spec.ts';
import { hasEnded, isRunning, troubleOf } from './pod-status.ts';
import type { PodWatcher } from './pod-watcher.ts';
import { requireQuiet } from './predecessors.ts';
import { answerOf, endOf, startOf } from './pod-waits.ts';
import { RemoteRunner, type Connection } from './remote-runner.ts';
import { RunnerLost, type RunnerHandle, type RunnerRequest, type Runners, type Waiter } from './runners.ts';
import type { Waits } from './waits.ts';

export interface RunnerPodOptions extends PodSettings {
  pods: PodWatcher;
  certificates: Certificates;
  creationTimeoutMs: number;
  setupTimeoutMs: number;
  waits: Waits;
  /** Absent: a full quota is a failure like any other. */
  quotaRetry: { delayMs: number; jitterFactor: number } | undefined;
}

const REMEMBERED_HOLDERS = 5;
const LAST_RESULT_MS = 1000;
const ENDING_SHOWS_MS = 3000;
const BUSY_RETRY_MS = 5000;
const IDLE_GRACE_SECONDS = 30;

/** Each object's runner, as a Pod in its namespace. A Pod that may be working is never deleted. */
export class RunnerPods implements Runners {
  readonly #options: RunnerPodOptions;
  readonly #waits: Waits;

  constructor(options: RunnerPodOptions) {
    this.#options = options;
    this.#waits = options.waits;
  }

  postpones(object: Terraform): boolean {
    return this.uidOf(object) === undefined && this.#waits.postpones(object);
  }

  async acquire(run: Run<Terraform>, request: RunnerRequest): Promise<RunnerHandle> {
    const existing = this.#options.pods.informer.get(podRef(run.object));
    const kept = existing && (await this.#reuse(run, existing, request));
    if (existing && !kept) await this.#remove(run, existing, request.waiter);
    await this.#recordDeath(run);
    return kept ?? this.#start(run, request);
  }

  async reattach(run: Run<Terraform>, uid: string, waiter: Waiter): Promise<RunnerHandle> {
    const ref = podRef(run.object);
    const pod = this.#options.pods.find({ ...ref, uid });
    if (pod) return this.#open(run, pod, { waiter });
    await this.#recordDeath(run);
    throw await this.#lost(run, { ...ref, uid });
  }

  uidOf(object: Terraform): string | undefined {
    const pod = this.#options.pods.informer.get(podRef(object));
    const isOurs = pod?.metadata.annotations?.[PROTOCOL_ANNOTATION] === PROTOCOL;
    return isOurs && isRunning(pod) && !isDeleting(pod) ? pod.metadata.uid : undefined;
  }

  async remove(run: Run<Terraform>): Promise<void> {
    const pod = this.#options.pods.informer.get(podRef(run.object));
    const goesWithObject = pod?.metadata.ownerReferences?.every(({ uid }) => uid === run.object.metadata.uid);
    if (pod?.metadata.annotations?.[PROTOCOL_ANNOTATION] && !goesWithObject) await this.#delete(run, pod);
  }

  forget(): void {
    // The garbage collector removes the Pod.
  }

  /** `undefined` when it is to be replaced. */
  async #reuse(run: Run<Terraform>, pod: Pod, request: RunnerRequest): Promise<RunnerHandle | undefined> {
    const { annotations = {} } = pod.metadata;
    if (isDeleting(pod) || !isRunning(pod)) return undefined;
    if (annotations[PROTOCOL_ANNOTATION] !== PROTOCOL) return requireQuiet(run, pod).then(() => undefined);
    using opened = new DisposableStack();
    try {
      const handle = opened.use(await this.#open(run, pod, request));
      const isIdle = await this.#waitOut(run, handle, request.waiter);
      const { spent, holdsUnsavedState } = await handle.runner.describe(run.signal);
      const isCurrent =
        annotations[SPEC_HASH_ANNOTATION] === specHashOf(run.object, this.#options, request.inputVersions);
      if (!holdsUnsavedState && spent && isIdle) await this.#recordHolder(run, pod.spec?.hostname);
      if (!holdsUnsavedState && (spent || !isIdle || !isCurrent)) return undefined;
      opened.move();
      return handle;
    } catch (error) {
      if (error instanceof RunnerLost) return undefined;
      throw error;
    }
  }

  /** Waits, with no worker, for whatever an earlier pass left it doing. False when that is to be cut short. */
  async #waitOut(run: Run<Terraform>, { runner }: RunnerHandle, waiter: Waiter): Promise<boolean> {
    using edit = waiter.untilEdited();
    const { busyWith, preparing } = await runner.describe(edit.signal);
    if (!busyWith) return true;
    if (busyWith.startsWith(GLASS_STEP) && !wantsGlassBroken(run.object)) return false;
    const { setupTimeoutMs: timeoutMs } = this.#options;
    using limit = deadline(run.clock, { timeoutMs, subject: 'the step', parent: edit.signal });
    try {
      await run.withoutWorker(() => Array.fromAsync(runner.run({ id: busyWith }, limit.signal)));
      return true;
    } catch (error) {
      if (!(error instanceof TimeoutError) || edit.signal.aborted) throw error;
      if (preparing) return false;
      // A plan may hold the state's lock, so it is left to end.
      const problem = `The runner Pod ${podRef(run.object).name} is still busy with a step of an earlier pass`;
      const options = { retryAfterMs: BUSY_RETRY_MS, severity: 'Warning' } as const;
      throw new Waiting(REASON.runnerFailed, `${problem}: wait, or read its log and delete it`, options);
    }
  }

  async #remove(run: Run<Terraform>, pod: Pod, waiter: Waiter): Promise<void> {
    // Its status may be the only proof of its death.
    await this.#recordDeath(run);
    await this.#delete(run, pod);
    const { pods, creationTimeoutMs } = this.#options;
    await this.#waits.wait(run, waiter, endOf(pod, { pods, timeoutMs: creationTimeoutMs + IDLE_GRACE_SECONDS * 1000 }));
  }

  async #delete({ client }: Run<Terraform>, { metadata, spec }: Pod): Promise<void> {
    // The long grace period is for an apply, and the controller deletes no Pod that may be applying.
    const gracePeriodSeconds = Math.min(spec?.terminationGracePeriodSeconds ?? IDLE_GRACE_SECONDS, IDLE_GRACE_SECONDS);
    if (metadata.deletionTimestamp === undefined)
      await client.delete(Pod, metadata, { uid: metadata.uid, gracePeriodSeconds });
  }

  #recordDeath(run: Run<Terraform>): Promise<void> {
    return this.#recordHolder(run, this.#options.pods.takeDeath(podRef(run.object)));
  }

  /** For a runner whose CLI has provably ended for good, and may have left its lock. */
  async #recordHolder(run: Run<Terraform>, hostname: string | undefined): Promise<void> {
    const status = statusOf(run.object);
    const known = status.lock?.deadHolders ?? [];
    if (hostname === undefined || known.includes(hostname)) return;
    // The oldest is the likeliest holder: those after it may never have got the lock.
    status.lock = { ...status.lock, deadHolders: [...known.slice(0, REMEMBERED_HOLDERS - 1), hostname] };
    await run.flush();
  }

  async #start(run: Run<Terraform>, request: RunnerRequest): Promise<RunnerHandle> {
    const { pods, creationTimeoutMs: timeoutMs, ownImage } = this.#options;
    const { waiter } = request;
    this.#waits.requireRoom(run.object);
    const pod = await this.#create(run, request);
    try {
      const latest = await this.#waits.wait(run, waiter, startOf(pod, { client: run.client, pods, timeoutMs }));
      if (!latest || !isRunning(latest)) throw await this.#lost(run, pod.metadata);
      return await this.#open(run, latest, { waiter, isNew: true });
    } catch (error) {
      if (run.signal.aborted) throw error;
      await this.#delete(run, pod);
      if (isHandledByRuntime(error, run.signal)) throw error;
      const image = imageOf(run.object.spec, this.#options);
      const mayLackShell = image !== ownImage && describeError(error).includes(`the container ${CONTAINER} ended`);
      const hint = mayLackShell ? `. The runner is copied into ${image}, which needs /bin/sh` : '';
      throw new Failure(REASON.runnerFailed, describeError(error) + hint);
    }
  }

  async #create({ object, client }: Run<Terraform>, request: RunnerRequest): Promise<Pod> {
    const { image, certificates, quotaRetry } = this.#options;
    const { namespace = '', name } = podRef(object);
    if (!image) throw new Failure(REASON.runnerFailed, 'The controller has no runner image: set RUNNER_POD_IMAGE');
    const hostname = `tf-runner-${randomBytes(10).toString('hex')}`;
    try {
      await certificates.credentialsFor(namespace);
      return await client.create(Pod, podOf(object, this.#options, { ...request, hostname }));
    } catch (cause) {
      const message = `Cannot create the runner Pod ${name}`;
      if (isAlreadyExists(cause)) throw new Failure(REASON.runnerFailed, `${message}: another Pod has that name`);
      if (isForbidden(cause) && describeError(cause).includes('error looking up service account')) {
        const advice = `apply tenant.yaml in ${namespace}, or list it in the chart's runner.serviceAccount.allowedNamespaces`;
        throw new Failure(
          REASON.runnerFailed,
          `${message}: ${describeError(cause)}; ${advice}, or correct spec.serviceAccountName`,
        );
      }
      if (!isForbidden(cause) || !describeError(cause).includes('exceeded quota')) {
        throw new Failure(REASON.runnerFailed, message, { cause });
      }
      if (!quotaRetry) throw new Failure(REASON.quotaExhausted, message, { cause });
      const retryAfterMs = quotaRetry.delayMs * (1 + Math.random() * quotaRetry.jitterFactor);
      throw new Waiting(REASON.quotaExhausted, message, { cause, retryAfterMs, severity: 'Warning' });
    }
  }

  async #open(
    run: Run<Terraform>,
    pod: Pod,
    { waiter, isNew = false }: { waiter: Waiter; isNew?: boolean },
  ): Promise<RunnerHandle> {
    const connect = async (): Promise<Connection> => {
      const connection = await this.#waits.wait(
        run,
        waiter,
        answerOf(pod, { ...this.#options, clock: run.clock, timeoutMs: this.#options.creationTimeoutMs, isNew }),
      );
      if (connection) return connection;
      await this.#recordDeath(run);
      throw await this.#lost(run, pod.metadata);
    };
    const runner = new RemoteRunner(await connect(), connect);
    const closed = new AbortController();
    // A Pod that is killed closes no connection, and a keepalive takes most of a minute to notice.
    this.#options.pods
      .until(pod, hasEnded, closed.signal)
      .then(() => sleep(run.clock, LAST_RESULT_MS, closed.signal))
      .then(
        () => runner.interrupt(),
        () => undefined,
      );
    return {
      uid: pod.metadata.uid,
      runner,
      ending: () => this.#ending(run, pod),
      blockEviction: async (on) => {
        await blockEviction(run.client, pod, on);
        const { pods, certificates } = this.#options;
        const keeper = on ? await certificates.secretIn(pod.metadata.namespace ?? '') : undefined;
        await setOwners(run, pods.find(pod.metadata), keeper);
      },
      retire: async (ending) => {
        // On the runner's own word: a watch that is down just then would miss the Pod's last status.
        if (ending?.abandonedLock) await this.#recordHolder(run, pod.spec?.hostname);
        await this.#delete(run, pod);
      },
      [Symbol.dispose]: () => {
        closed.abort();
        runner.close();
      },
    };
  }

  async #ending({ client, clock, signal }: Run<Terraform>, pod: Pod): Promise<string | undefined> {
    const { pods } = this.#options;
    // The runner learns of its end before the API server does.
    using limit = deadline(clock, { timeoutMs: ENDING_SHOWS_MS, subject: 'the wait', parent: signal });
    await pods.until(pod, (each) => hasEnded(each) || isDeleting(each), limit.signal).catch(() => undefined);
    return (await evictionOf(client, pod.metadata)) ?? pods.endingOf(pod.metadata.uid);
  }

  async #lost({ client }: Run<Terraform>, ref: ObjectRef & { uid: string }): Promise<RunnerLost> {
    const { pods } = this.#options;
    const latest = pods.find(ref);
    const known = pods.endingOf(ref.uid) ?? (latest && troubleOf(latest));
    const cause = (await evictionOf(client, ref)) ?? known;
    const fate = [latest ? 'is not running' : 'has gone', cause];
    return new RunnerLost(`The runner Pod ${ref.name} ${fate.filter(Boolean).join(': ')}`);
  }
}
