import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import { Failure, type Client, type Pod } from '@pentad/shared-runtime';
import { joinHostPort } from '@pentad/shared-runtime/http';
import { backoffDelay, deadline, formatDuration, sleep, type Clock } from '@pentad/shared-runtime/time';
import { REASON } from '../api/names.ts';
import { CONTAINER } from '../api/runner-pod.ts';
import type { Certificates } from './certificates.ts';
import { obstacleOf } from './pod-events.ts';
import { hasEnded, isRunning, isStuck, troubleOf } from './pod-status.ts';
import type { PodWatcher } from './pod-watcher.ts';
import { Connection } from './remote-runner.ts';
import type { PodWait } from './waits.ts';

interface Circumstances {
  pods: PodWatcher;
  timeoutMs: number;
}

interface Address {
  host: string;
  port: number;
}

interface Dialling extends Circumstances {
  clock: Clock;
  certificates: Certificates;
  maxMessageMiB: number;
  /** Its runner has never answered, and may not listen yet. */
  isNew: boolean;
}

const CONNECT_BACKOFF = { baseMs: 25, maxMs: 500 };
const CONNECT_TIMEOUT_MS = 20_000;
/** A runner on a busy node may take this long to listen, or to end. */
const USUAL_DELAY_MS = 15_000;

/** Lasts until the Pod runs or never will. Gives `undefined` when it has gone. */
export function startOf(
  pod: Pod,
  { client, pods, timeoutMs }: Circumstances & { client: Client },
): PodWait<Pod | undefined> {
  const subject = `The runner Pod ${pod.metadata.name} has not started`;
  const latest = (): Pod => pods.find(pod.metadata) ?? pod;
  return {
    until: (signal) => pods.until(pod, (each) => isRunning(each) || hasEnded(each) || isStuck(each), signal),
    timeoutMs,
    async timedOut() {
      const cause = (await obstacleOf(client, latest())) ?? troubleOf(latest());
      return new Failure(REASON.runnerFailed, `${subject} within ${formatDuration(timeoutMs)}: ${cause}`);
    },
    async obstacle() {
      const cause = await obstacleOf(client, latest());
      return cause && `${subject}: ${cause}`;
    },
  };
}

/** Lasts until the runner answers. Gives `undefined` when its Pod ends first. */
export function answerOf(pod: Pod, dialling: Dialling): PodWait<Connection | undefined> {
  const { clock, pods, certificates, timeoutMs, maxMessageMiB, isNew } = dialling;
  const { namespace = '', name: podName, uid: podUid } = pod.metadata;
  const name = certificates.nameOf(pod);
  const message =
    `The runner Pod ${podName} does not answer; check its node, that NetworkPolicies admit the controller, and that ` +
    'its ServiceAccount still exists. Read its log before you delete it: it may hold the only copy of a state';
  const address = addressOf(pod, name);
  let cause: unknown;
  const dial = async (signal: AbortSignal): Promise<Connection> => {
    for (let failures = 0; ; failures++) {
      const credentials = await certificates.credentialsFor(namespace);
      let connection: Connection | undefined;
      try {
        if (isNew || failures > 0) await requireListener(address, clock, signal);
        connection = new Connection({ target: targetOf(address), name, podUid, credentials, maxMessageMiB });
        await connection.describe(signal);
        return connection;
      } catch (error) {
        connection?.close();
        if (!signal.aborted) cause = error;
      }
      await sleep(clock, backoffDelay(CONNECT_BACKOFF, failures / 3), signal);
    }
  };
  return {
    // The address of a Pod that has ended drops packets, so an attempt would last until its own deadline.
    until: (signal) => Promise.race([pods.until(pod, hasEnded, signal).then(() => undefined), dial(signal)]),
    timeoutMs,
    timedOut: () => new Failure(REASON.runnerFailed, message, { cause }),
    obstacle: (waitedMs) => (waitedMs < USUAL_DELAY_MS ? undefined : message),
  };
}

/** Lasts until the Pod has gone. */
export function endOf(pod: Pod, { pods, timeoutMs }: Circumstances): PodWait<unknown> {
  const subject = `The runner Pod ${pod.metadata.name} has not ended`;
  const trouble = (): string => troubleOf(pods.find(pod.metadata) ?? pod);
  return {
    until: (signal) => pods.until(pod, () => false, signal),
    timeoutMs,
    timedOut: () => new Failure(REASON.runnerFailed, `${subject} within ${formatDuration(timeoutMs)}: ${trouble()}`),
    obstacle: (waitedMs) => (waitedMs < USUAL_DELAY_MS ? undefined : `${subject}: ${trouble()}`),
  };
}

/** From the Pod itself, which an earlier controller may have made with other flags. */
function addressOf({ spec, status }: Pod, name: string): Address {
  const ports = spec?.containers.find((container) => container.name === CONTAINER)?.ports;
  const port = ports?.find((each) => each.name === 'grpc')?.containerPort ?? 0;
  return { host: spec?.subdomain ? name : (status?.podIP ?? ''), port };
}

function targetOf({ host, port }: Address): string {
  const version = isIP(host);
  return `${version === 0 ? 'dns' : `ipv${version}`}:${joinHostPort(host, port)}`;
}

/** A gRPC channel that was refused connects a second later although it is closed, and keeps that connection open. */
async function requireListener(address: Address, clock: Clock, parent: AbortSignal): Promise<void> {
  using limit = deadline(clock, { timeoutMs: CONNECT_TIMEOUT_MS, subject: 'the connection', parent });
  const socket = connect(address);
  await once(socket, 'connect', { signal: limit.signal }).finally(() => socket.destroy());
}
