import { randomBytes } from 'node:crypto';
import { isIPv6 } from 'node:net';
import {
  describeError,
  Failure,
  isAlreadyExists,
  isDeleting,
  isForbidden,
  Pod,
  Waiting,
  type ObjectRef,
  type Run,
} from '@pentad/shared-runtime';
import { joinHostPort } from '@pentad/shared-runtime/http';
import { backoffDelay, deadline, formatDuration, pause, sleep, TimeoutError } from '@pentad/shared-runtime/time';
import { REASON } from '../api/names.ts';
import { statusOf, type Terraform } from '../api/resources.ts';
import type { Certificates } from './certificates.ts';
import { blockEviction, setOwner } from './eviction.ts';
import { CONTAINER, podRef, PROTOCOL, PROTOCOL_ANNOTATION, SPEC_HASH_ANNOTATION } from '../api/runner-pod.ts';
import { imageOf, podOf, specHashOf, type PodSettings } from './pod-spec.ts';
import { hasEnded, isRunning, troubleOf } from './pod-status.ts';
import type { PodWatcher } from './pod-watcher.ts';
import { requireQuiet } from './predecessors.ts';
import { awaitStart } from './pod-start.ts';
import { Connection, RemoteRunner } from './remote-runner.ts';
import { RunnerLost, type RunnerHandle, type RunnerRequest, type Runners } from './runners.ts';

export interface RunnerPodOptions extends PodSettings {
  pods: PodWatcher;
  certificates: Certificates;
  creationTimeoutMs: number;
  setupTimeoutMs: number;
  /** For one namespace. A Pod whose start is held up has no worker, so the workers do not limit these. */
  maxHeldUp: number;
  /** Absent: a full quota is a failure like any other. */
  quotaRetry: { delayMs: number; jitterFactor: number } | undefined;
}

const CONNECT_BACKOFF = { baseMs: 25, maxMs: 500 };
const REMEMBERED_HOLDERS = 5;
const LAST_RESULT_MS = 1000;
const IDLE_GRACE_SECONDS = 30;
const CROWDED_RETRY_MS = 5000;

/** Each object's runner, as a Pod in its namespace. A Pod that may be working is never deleted. */
export class RunnerPods implements Runners {
  readonly #options: RunnerPodOptions;
  readonly #heldUp = new Set<Pod>();

  constructor(options: RunnerPodOptions) {
    this.#options = options;
  }

  async acquire(run: Run<Terraform>, request: RunnerRequest): Promise<RunnerHandle> {
    const existing = this.#options.pods.informer.get(podRef(run.object));
    const kept = existing && (await this.#reuse(run, existing, request));
    if (existing && !kept) await this.#remove(run, existing);
    await this.#recordDeath(run);
    return kept ?? this.#start(run, request);
  }

  async reattach(run: Run<Terraform>, uid: string): Promise<RunnerHandle> {
    const ref = podRef(run.object);
    const pod = this.#options.pods.find({ ...ref, uid });
    if (pod) return this.#open(run, pod);
    await this.#recordDeath(run);
    throw this.#lost({ ...ref, uid });
  }

  uidOf(object: Terraform): string | undefined {
    const pod = this.#options.pods.informer.get(podRef(object));
    const isOurs = pod?.metadata.annotations?.[PROTOCOL_ANNOTATION] === PROTOCOL;
    return isOurs && isRunning(pod) && !isDeleting(pod) ? pod.metadata.uid : undefined;
  }

  async remove(run: Run<Terraform>): Promise<void> {
    const pod = this.#options.pods.informer.get(podRef(run.object));
    if (pod?.metadata.annotations?.[PROTOCOL_ANNOTATION] && !pod.metadata.ownerReferences) await this.#delete(run, pod);
  }

  forget(): void {
    // The garbage collector removes the Pod.
  }

  #requireRoom({ metadata: { namespace } }: Terraform): void {
    const heldUp = [...this.#heldUp].filter(({ metadata }) => metadata.namespace === namespace);
    if (heldUp.length < this.#options.maxHeldUp) return;
    const message = `${heldUp.length} runner Pods in this namespace cannot start yet, so this one waits: see their objects`;
    throw new Waiting(REASON.runnerFailed, message, { retryAfterMs: CROWDED_RETRY_MS });
  }

  /** `undefined` when it is to be replaced. */
  async #reuse(run: Run<Terraform>, pod: Pod, request: RunnerRequest): Promise<RunnerHandle | undefined> {
    const { annotations = {} } = pod.metadata;
    if (isDeleting(pod) || !isRunning(pod)) return undefined;
    if (annotations[PROTOCOL_ANNOTATION] !== PROTOCOL) return requireQuiet(run, pod).then(() => undefined);
    using opened = new DisposableStack();
    try {
      const handle = opened.use(await this.#open(run, pod));
      const isIdle = await this.#waitOut(run, handle);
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

  /** Waits for whatever an earlier pass left it doing. False when that is a setup which overruns its time. */
  async #waitOut({ clock, signal }: Run<Terraform>, { runner }: RunnerHandle): Promise<boolean> {
    const { busyWith, preparing } = await runner.describe(signal);
    const timeoutMs = preparing ? this.#options.setupTimeoutMs : undefined;
    using limit = deadline(clock, { timeoutMs, subject: 'the setup', parent: signal });
    try {
      if (busyWith) await Array.fromAsync(runner.run({ id: busyWith }, limit.signal));
      return true;
    } catch (error) {
      if (error instanceof TimeoutError && !signal.aborted) return false;
      throw error;
    }
  }

  async #remove(run: Run<Terraform>, pod: Pod): Promise<void> {
    // Its status may be the only proof of its death.
    await this.#recordDeath(run);
    await this.#delete(run, pod);
    await this.#awaitEnd(run, pod);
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
    this.#requireRoom(run.object);
    const pod = await this.#create(run, request);
    const whileHeldUp = (wait: () => Promise<void>): Promise<void> => {
      this.#heldUp.add(pod);
      return run.withoutWorker(() => wait().finally(() => this.#heldUp.delete(pod)));
    };
    try {
      const latest = await awaitStart(run, pod, { ...request, pods, timeoutMs, whileHeldUp });
      if (!latest || !isRunning(latest)) throw this.#lost(pod.metadata);
      return await this.#open(run, latest);
    } catch (error) {
      if (run.signal.aborted) throw error;
      await this.#delete(run, pod);
      request.signal.throwIfAborted();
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

  async #awaitEnd({ clock, signal }: Run<Terraform>, pod: Pod): Promise<void> {
    const { pods, creationTimeoutMs } = this.#options;
    const timeoutMs = creationTimeoutMs + IDLE_GRACE_SECONDS * 1000;
    using limit = deadline(clock, { timeoutMs, subject: 'the wait', parent: signal });
    await pods
      .until(pod, () => false, limit.signal)
      .catch((error: unknown) => {
        if (!(error instanceof TimeoutError)) throw error;
        const trouble = troubleOf(pods.find(pod.metadata) ?? pod);
        const message = `The runner Pod ${pod.metadata.name} has not ended within ${formatDuration(timeoutMs)}: ${trouble}`;
        throw new Failure(REASON.runnerFailed, message);
      });
  }

  async #open(run: Run<Terraform>, pod: Pod): Promise<RunnerHandle> {
    const connect = (signal: AbortSignal): Promise<Connection> => this.#connect(run, pod, signal);
    const runner = new RemoteRunner(await connect(run.signal), connect);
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
      ending: () => this.#options.pods.endingOf(pod.metadata.uid),
      blockEviction: async (on) => {
        await blockEviction(run.client, pod, on);
        await setOwner(run, this.#options.pods.find(pod.metadata), !on);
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

  /** Tries until the runner answers, its Pod ends, or the time is up. */
  async #connect(run: Run<Terraform>, pod: Pod, parent: AbortSignal): Promise<Connection> {
    const { clock } = run;
    const { pods, certificates, creationTimeoutMs, maxMessageMiB } = this.#options;
    const { namespace = '', name: podName, uid: podUid } = pod.metadata;
    const name = certificates.nameOf(pod);
    const target = targetOf(pod, name);
    using limit = deadline(clock, { timeoutMs: creationTimeoutMs, subject: 'connecting', parent });
    let cause: unknown;
    for (let failures = 0; !limit.signal.aborted; failures++) {
      const latest = pods.find(pod.metadata);
      if (!latest || hasEnded(latest)) {
        await this.#recordDeath(run);
        throw this.#lost(pod.metadata);
      }
      const credentials = await certificates.credentialsFor(namespace);
      const connection = new Connection({ target, name, podUid, credentials, maxMessageMiB });
      try {
        await connection.describe(limit.signal);
        return connection;
      } catch (error) {
        connection.close();
        if (!(error instanceof TimeoutError)) cause = error;
      }
      await pause(clock, backoffDelay(CONNECT_BACKOFF, failures / 3), limit.signal);
    }
    parent.throwIfAborted();
    const advice =
      'check its node, that NetworkPolicies admit the controller, and that its ServiceAccount still exists. ' +
      'Read its log before you delete it: it may hold the only copy of a state';
    throw new Failure(REASON.runnerFailed, `The runner Pod ${podName} does not answer; ${advice}`, { cause });
  }

  #lost(ref: ObjectRef & { uid: string }): RunnerLost {
    const { pods } = this.#options;
    const latest = pods.find(ref);
    const fate = [latest ? 'is not running' : 'has gone', latest ? troubleOf(latest) : pods.endingOf(ref.uid)];
    return new RunnerLost(`The runner Pod ${ref.name} ${fate.filter(Boolean).join(': ')}`);
  }
}

/** From the Pod itself, which an earlier controller may have made with other flags. */
function targetOf({ spec, status }: Pod, name: string): string {
  const ports = spec?.containers.find((container) => container.name === CONTAINER)?.ports;
  const port = ports?.find((each) => each.name === 'grpc')?.containerPort ?? 0;
  const ip = status?.podIP ?? '';
  if (spec?.subdomain) return `dns:${name}:${port}`;
  return `${isIPv6(ip) ? 'ipv6' : 'ipv4'}:${joinHostPort(ip, port)}`;
}
