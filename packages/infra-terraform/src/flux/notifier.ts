import { hostname } from 'node:os';
import { keyOf, type EventReport, type Manager } from '@pentad/shared-runtime';
import type { HttpClient } from '@pentad/shared-runtime/http';
import { KeyedLock, timestamp } from '@pentad/shared-runtime/time';
import { FIELD_MANAGER, GROUP } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { StatusError, withRetries } from './retry.ts';

const RETRIES = 4;
const TIMEOUT_MS = 5000;
const LAST_CALL_MS = 2000;
const MAX_WAITING = 1000;
/** How notification-controller drops a repeat. */
const TOO_MANY_REQUESTS = 429;

/** Sends Events on to Flux's notification-controller, in the background and in order for each object. */
export class Notifier {
  readonly #manager: Manager;
  readonly #url: string;
  readonly #http: HttpClient;
  readonly #order = new KeyedLock();
  readonly #waiting = new Set<Promise<void>>();
  readonly #stop = new AbortController();

  constructor(manager: Manager, url: string) {
    this.#manager = manager;
    this.#url = url;
    // Before the client is made, because closers run in order.
    manager.onClose(async () => {
      const timer = manager.clock.after(LAST_CALL_MS, () => this.#stop.abort());
      await Promise.all(this.#waiting);
      timer.cancel();
    });
    this.#http = manager.httpClient();
  }

  notify({ apiVersion, kind, metadata, status }: Terraform, { type, reason, message }: EventReport): void {
    const { clock, log } = this.#manager;
    const { namespace, name, uid, resourceVersion } = metadata;
    if (!this.#url || this.#waiting.size >= MAX_WAITING) return;
    const body = JSON.stringify({
      involvedObject: { apiVersion, kind, namespace, name, uid, resourceVersion },
      severity: type === 'Warning' ? 'error' : 'info',
      timestamp: timestamp(clock.date()),
      reason,
      message,
      metadata: { [`${GROUP}/revision`]: status?.lastAttemptedRevision },
      reportingController: FIELD_MANAGER,
      reportingInstance: hostname(),
    });
    const sending = this.#order
      .run(keyOf(metadata), () => this.#post(body))
      .catch((error: unknown) => log.warn({ error, namespace, name, reason }, 'cannot notify Flux'))
      .finally(() => this.#waiting.delete(sending));
    this.#waiting.add(sending);
  }

  #post(body: string): Promise<void> {
    const { signal } = this.#stop;
    const request = { url: this.#url, subject: 'a notification', timeoutMs: TIMEOUT_MS, signal, body };
    return withRetries({ retries: RETRIES, clock: this.#manager.clock, signal }, async () => {
      const headers = { 'content-type': 'application/json' };
      const { status } = await this.#http.send({ ...request, method: 'POST', headers });
      if (status >= 300 && status !== TOO_MANY_REQUESTS) throw new StatusError('notification-controller', status);
    });
  }
}
