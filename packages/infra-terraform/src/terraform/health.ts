import { once } from 'node:events';
import { connect } from 'node:net';
import { describeError, errorCode, keyOf, type Manager, type ObjectRef, type Watch } from '@pentad/shared-runtime';
import type { HttpClient } from '@pentad/shared-runtime/http';
import { deadline, parseDuration, pause, TimeoutError } from '@pentad/shared-runtime/time';
import type { Terraform } from '../api/resources.ts';
import type { Spec } from '../api/spec.ts';
import { renderJob } from '../template/job.ts';
import { NO_VALUE } from '../template/render.ts';
import type { Readiness } from '../plans/status.ts';

type HealthCheck = NonNullable<Spec['healthChecks']>[number];
type Outputs = Record<string, string>;

/** The checks of one pass. */
export interface HealthRound {
  /** What `Ready` says if they pass. */
  readiness: Readiness;
  /** Absent while they run. */
  outcome?: { problem: string | undefined };
}

interface Prober {
  manager: Manager;
  http: HttpClient;
  signal: AbortSignal;
}

const DEFAULT_TIMEOUT_MS = 20_000;
const MAX_TIMEOUT_MS = 600_000;
const IN_PASS_MS = 1000;

/** Runs health checks beside the workers, so that a target that never answers holds none. */
export class HealthChecks {
  readonly #manager: Manager;
  readonly #http: HttpClient;
  readonly #rounds = new Map<string, HealthRound & { stop: AbortController }>();
  #enqueue: Parameters<Watch>[0] | undefined;

  constructor(manager: Manager, http: HttpClient) {
    this.#manager = manager;
    this.#http = http;
    manager.onClose(() => this.#rounds.forEach(({ stop }) => stop.abort()));
  }

  /** Wakes an object whose checks have ended after its pass. */
  readonly watch: Watch = (enqueue) => void (this.#enqueue = enqueue);

  /** Resolves once the checks have ended, or after a moment. */
  async start({ metadata, spec }: Terraform, outputs: Outputs, readiness: Readiness): Promise<HealthRound> {
    this.cancel(metadata);
    const [stop, ended] = [new AbortController(), new AbortController()];
    const round: HealthRound & { stop: AbortController } = { readiness, stop };
    const prober = { manager: this.#manager, http: this.#http, signal: stop.signal };
    let isLate = false;
    this.#rounds.set(keyOf(metadata), round);
    void firstProblem(prober, spec.healthChecks ?? [], outputs).then((problem) => {
      round.outcome = { problem };
      ended.abort();
      if (isLate && !stop.signal.aborted) this.#enqueue?.(metadata, 'normal');
    });
    await pause(this.#manager.clock, IN_PASS_MS, ended.signal);
    isLate = true;
    return round;
  }

  roundOf(ref: ObjectRef): HealthRound | undefined {
    return this.#rounds.get(keyOf(ref));
  }

  cancel(ref: ObjectRef): void {
    this.#rounds.get(keyOf(ref))?.stop.abort();
    this.#rounds.delete(keyOf(ref));
  }
}

async function firstProblem(prober: Prober, checks: HealthCheck[], outputs: Outputs): Promise<string | undefined> {
  for (const check of checks) {
    const problem = await probe(prober, check, outputs).catch(describeError);
    if (problem !== undefined) return `The ${check.type} health check ${check.name} failed: ${problem}`;
  }
  return undefined;
}

/** What is wrong, in words that do not repeat the target: it is made of outputs, which may be secret. */
async function probe(
  { manager, http, signal: parent }: Prober,
  check: HealthCheck,
  outputs: Outputs,
): Promise<string | undefined> {
  const isHttp = check.type === 'http';
  const source = (isHttp ? check.url : check.address) ?? '';
  const target = await manager.jobs.run(renderJob, { source, json: JSON.stringify(outputs) }, parent);
  if (target.includes(NO_VALUE)) {
    const keys = Object.keys(outputs).join(', ');
    return `its template names a key that the outputs Secret lacks: ${keys ? `the keys are ${keys}` : 'see spec.writeOutputsToSecret'}`;
  }
  const url = URL.parse(isHttp ? target : `tcp://${target}`);
  if (isHttp && !/^https?:$/.test(url?.protocol ?? '')) return 'its url is not an HTTP(S) URL';
  if (!url || (!isHttp && (!url.port || url.pathname))) return 'its address is not of the form host:port';
  const timeoutMs = Math.min(parseDuration(check.timeout) || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
  using limit = deadline(manager.clock, { timeoutMs, subject: 'it', parent });
  const { signal } = limit;
  try {
    if (!isHttp) {
      await using socket = connect({ host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port), signal });
      await once(socket, 'connect');
      return undefined;
    }
    const request = { url: target, headers: basicAuthorization(url), subject: 'the health check', timeoutMs, signal };
    const status = await http.stream(request, (response) => Promise.resolve(response.status));
    return status >= 200 && status < 400 ? undefined : `it answered ${status}`;
  } catch (error) {
    return signal.reason instanceof TimeoutError ? signal.reason.message : (errorCode(error) ?? 'it gave no answer');
  }
}

function basicAuthorization({ username, password }: URL): Record<string, string> {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`));
  return username ? { authorization: `Basic ${login.toString('base64')}` } : {};
}
