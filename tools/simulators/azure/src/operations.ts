import { randomBytes } from 'node:crypto';
import { isGroup, kindOf, providerOf, Refusal, subscriptionOf, type Reply } from './model.ts';

export interface Operation {
  method: string;
  id: string;
  /** Where its status is. */
  url: string;
  status: 'InProgress' | 'Succeeded' | 'Failed';
  startedAt: number;
  dueAt: number;
  error?: { code: string; message: string };
}

export interface Start {
  method: string;
  id: string;
  url: URL;
  lengthMs: number;
  failWith?: string;
}

export const isDns = (id: string): boolean => /\/privateDnsZones\//i.test(id);

/** Recorded: the `Retry-After` of a write, and of a poll that finds it running, in seconds. */
function recordedWait({ id, method }: Operation, poll: boolean): number | undefined {
  const kind = kindOf(id);
  if (isGroup(id)) return 15;
  if (isDns(id)) return 30;
  if (['extensions', 'managedclusters', 'agentpools'].includes(kind)) return undefined;
  if (kind === 'disks') return method === 'PUT' ? 2 : undefined;
  if (kind === 'virtualmachines') return poll ? 35 : 10;
  if (kind === 'virtualmachinescalesets') return poll ? 30 : 10;
  const quick = { publicipaddresses: 1, networksecuritygroups: 1, routetables: 2, virtualnetworks: 3, subnets: 3 };
  return (method === 'PUT' && !poll && Object.entries(quick).find(([name]) => name === kind)?.[1]) || 10;
}

/** The writes that Azure goes on with after it has answered. */
export class Operations {
  readonly all: Operation[] = [];
  /** Whether replies also say, in `retry-after-ms`, when the operation will really end. */
  exactWaits = true;
  readonly #running = new Map<Operation, () => void>();
  // Recorded: a polling URL has up to 3,386 characters, most of them a signature.
  readonly #signature = randomBytes(2300).toString('base64url');

  get running(): Iterable<Operation> {
    return this.#running.keys();
  }

  /** Ends those that are due. Whatever reads the store calls this first, so no timer is needed. */
  advance(): void {
    for (const [operation, finish] of this.#running) {
      if (operation.dueAt > performance.now()) continue;
      this.#running.delete(operation);
      operation.status = operation.error ? 'Failed' : 'Succeeded';
      finish();
    }
  }

  /** Gives the headers that say how to follow it. Recorded: which writes get which. */
  start({ method, id, url, lengthMs, failWith }: Start, finish: () => void): Record<string, string> {
    const provider = providerOf(id);
    const holder = subscriptionOf(id) + (provider ? `/providers/${provider}/locations/here` : '');
    const index = this.all.length;
    const address = (style: string): string =>
      `${url.origin}${holder}/${style}/${index}?api-version=${url.searchParams.get('api-version') ?? ''}&s=${this.#signature}`;
    const startedAt = performance.now();
    const error = failWith === undefined ? undefined : { code: failWith, message: 'The operation failed.' };
    const times = { startedAt, dueAt: startedAt + lengthMs };
    const operation: Operation = { method, id, url: address('operations'), status: 'InProgress', ...times, error };
    this.all.push(operation);
    this.#running.set(operation, finish);
    const located = method === 'DELETE' || isDns(id) || kindOf(id) === 'disks';
    return {
      ...(isGroup(id) ? {} : { 'azure-asyncoperation': operation.url }),
      ...(located ? { location: address('operationresults') } : {}),
      ...this.#waitHeaders(operation, false),
    };
  }

  /** The operation that a polling URL is for. Nothing if it is another kind of URL. */
  at(url: URL): Operation | undefined {
    const index = /\/operation(?:s|results)\/(\d+)$/.exec(url.pathname)?.[1];
    if (index === undefined) return undefined;
    const operation = this.all[Number(index)];
    if (operation && new URL(operation.url).search === url.search) return operation;
    throw new Refusal(404, 'NotFound', 'There is no such operation.');
  }

  poll(operation: Operation, url: URL): Reply {
    const { id, status, error } = operation;
    const running = status === 'InProgress';
    const headers = running ? this.#waitHeaders(operation, true) : {};
    if (url.pathname.includes('/operations/')) {
      const body = { status, error: running ? undefined : error };
      if (!running || !isDns(id)) return { status: 200, headers, body };
      // Recorded: DNS answers 202 at its status URL too, with both polling headers.
      const location = operation.url.replace('/operations/', '/operationresults/');
      return { status: 202, headers: { ...headers, 'azure-asyncoperation': operation.url, location }, body };
    }
    if (!running && error) throw new Refusal(409, error.code, error.message);
    return { status: running ? 202 : 200, headers };
  }

  #waitHeaders(operation: Operation, poll: boolean): Record<string, string> {
    const seconds = recordedWait(operation, poll);
    const leftMs = Math.max(0, Math.ceil(operation.dueAt - performance.now()));
    return {
      ...(seconds === undefined ? {} : { 'retry-after': String(seconds) }),
      ...(this.exactWaits ? { 'retry-after-ms': String(leftMs) } : {}),
    };
  }
}
