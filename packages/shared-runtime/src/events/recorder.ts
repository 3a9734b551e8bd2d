import { randomBytes } from 'node:crypto';
import { Event } from '../api/builtin.ts';
import type { KubeObject } from '../api/object.ts';
import { pause, timestamp, type Clock } from '../base/clock.ts';
import { truncate } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { apiErrorOf, isAlreadyExists, isNotFound } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { Correlator, type EventReport, type Series } from './correlator.ts';

export interface RecorderOptions {
  client: Client;
  clock: Clock;
  log: Logger;
  /** The Events' source. */
  component: string;
}

interface Pending extends EventReport {
  involvedObject: { apiVersion: string; kind: string; namespace?: string; name: string; uid: string };
  series: Series;
  at: string;
}

const MAX_BUFFERED = 1000;
const MAX_MESSAGE_LENGTH = 4096;
/** After a failed connection. A refusal is final. */
const RETRY_DELAYS_MS = [0, 1000, 10_000, 30_000];

/** Writes core/v1 Events in the background. Recording never blocks and never fails. */
export class EventRecorder {
  readonly #options: RecorderOptions;
  readonly #correlator: Correlator;
  readonly #buffer: Pending[] = [];
  readonly #stop = new AbortController();
  #sending: Promise<void> | undefined;

  constructor(options: RecorderOptions) {
    this.#options = options;
    this.#correlator = new Correlator(options.clock);
  }

  record({ apiVersion, kind, metadata: { namespace, name, uid } }: KubeObject, report: EventReport): void {
    const { clock, log } = this.#options;
    const message = truncate(report.message, MAX_MESSAGE_LENGTH);
    const correlated = this.#correlator.correlate(uid, { ...report, message });
    if (!correlated) return;
    if (this.#buffer.length >= MAX_BUFFERED) {
      log.debug({ namespace, name, reason: report.reason }, 'dropped an Event: too many are waiting');
      return;
    }
    const involvedObject = { apiVersion, kind, namespace, name, uid };
    this.#buffer.push({ ...report, ...correlated, involvedObject, at: timestamp(clock.date()) });
    this.#sending ??= this.#sendAll();
  }

  /** Resolves once everything recorded so far has been sent or given up on. */
  async drain(): Promise<void> {
    await this.#sending;
  }

  /** Ends the waits between tries. */
  close(): void {
    this.#stop.abort();
  }

  async #sendAll(): Promise<void> {
    for (let event = this.#buffer.shift(); event; event = this.#buffer.shift()) {
      const { reason, involvedObject } = event;
      await this.#deliver(event).catch((error: unknown) => {
        this.#options.log.warn({ error, reason, namespace: involvedObject.namespace }, 'cannot record an Event');
      });
    }
    this.#sending = undefined;
  }

  async #deliver(event: Pending): Promise<void> {
    // One name for all tries, so that a lost reply makes no second Event.
    const suffix = randomBytes(8).toString('hex');
    for (const delayMs of RETRY_DELAYS_MS) {
      try {
        await this.#send(event, suffix);
        return;
      } catch (error) {
        if (isAlreadyExists(error)) return;
        if (apiErrorOf(error) || this.#stop.signal.aborted) throw error;
        if (delayMs > 0) await pause(this.#options.clock, delayMs, this.#stop.signal);
      }
    }
    await this.#send(event, suffix);
  }

  async #send({ involvedObject, series, at, type, reason, message }: Pending, suffix: string): Promise<void> {
    const { client, component } = this.#options;
    const namespace = involvedObject.namespace ?? 'default';
    const latest = { count: series.count, message, lastTimestamp: at };
    if (series.name !== undefined) {
      try {
        await client.patch(Event, { namespace, name: series.name }, latest);
        return;
      } catch (error) {
        // Events expire after an hour.
        if (!isNotFound(error)) throw error;
      }
    }
    const stem =
      involvedObject.name
        .slice(0, 200)
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/^-|-$/g, '') || 'object';
    const name = `${stem}.${suffix}`;
    const origin = { source: { component }, reportingComponent: component, firstTimestamp: at };
    await client.create(Event, { metadata: { namespace, name }, involvedObject, type, reason, ...origin, ...latest });
    series.name = name;
  }
}
