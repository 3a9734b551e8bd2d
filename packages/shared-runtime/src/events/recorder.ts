import { randomBytes } from 'node:crypto';
import { Event } from '../api/builtin.ts';
import type { KubeObject } from '../api/object.ts';
import { timestamp, type Clock } from '../base/clock.ts';
import { truncate } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { isNotFound } from '../client/api-error.ts';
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

/** Writes core/v1 Events in the background. Recording never blocks and never fails. */
export class EventRecorder {
  readonly #options: RecorderOptions;
  readonly #correlator: Correlator;
  readonly #buffer: Pending[] = [];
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

  async #sendAll(): Promise<void> {
    for (let event = this.#buffer.shift(); event; event = this.#buffer.shift()) {
      const { reason, involvedObject } = event;
      await this.#send(event).catch((error: unknown) => {
        this.#options.log.warn({ error, reason, namespace: involvedObject.namespace }, 'cannot record an Event');
      });
    }
    this.#sending = undefined;
  }

  async #send({ involvedObject, series, at, type, reason, message }: Pending): Promise<void> {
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
    const name = `${stem}.${randomBytes(8).toString('hex')}`;
    const origin = { source: { component }, reportingComponent: component, firstTimestamp: at };
    await client.create(Event, { metadata: { namespace, name }, involvedObject, type, reason, ...origin, ...latest });
    series.name = name;
  }
}
