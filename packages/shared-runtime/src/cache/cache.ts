import { ConfigMap, Secret } from '../api/builtin.ts';
import { resourceName, type Kind } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import type { Clock } from '../base/clock.ts';
import { abortable, deadline, TimeoutError } from '../base/deadline.ts';
import { formatDuration } from '../base/duration.ts';
import { describeError, SetupError } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import type { Client } from '../client/client.ts';
import { selectionQuery, type Selection } from '../client/paths.ts';
import type { Metrics } from '../metrics/metrics.ts';
import { Informer } from './informer.ts';

export interface InformerOptions extends Selection {
  /** By default the cache's own. The empty string means all namespaces. */
  namespace?: string;
  /** The kind's CRD, or its cluster, may be missing. That delays nothing; see `Informer.state`. */
  optional?: boolean;
}

export interface CacheOptions {
  client: Client;
  clock: Clock;
  log: Logger;
  metrics?: Metrics;
  /** Confines namespaced kinds to this namespace. */
  namespace?: string;
}

// Even their metadata can hold a megabyte, in kubectl's last-applied annotation.
const BULKY_KINDS = [resourceName(Secret), resourceName(ConfigMap)];
const BULKY_PAGE_SIZE = 100;

/** The informers of one cluster: one per kind and selection, shared by all who ask. */
export class Cache {
  readonly client: Client;
  readonly #options: CacheOptions;
  readonly #informers = new Map<string, Informer>();
  readonly #running: Promise<void>[] = [];
  #signal: AbortSignal | undefined;

  constructor(options: CacheOptions) {
    this.client = options.client;
    this.#options = options;
  }

  informer<T extends KubeObject>(kind: Kind<T>, options: InformerOptions = {}): Informer<T> {
    if (BULKY_KINDS.includes(resourceName(kind)) && !options.labels && !options.fields) {
      throw new Error(`caching all ${kind.plural} is not allowed: select some, or watch their metadata`);
    }
    return this.#obtain(kind, options, false);
  }

  /** An informer that receives and keeps only `metadata`. Read the rest live, when it is needed. */
  metadataInformer(kind: Kind, options: InformerOptions = {}): Informer {
    return this.#obtain(kind, options, true);
  }

  get kinds(): Kind[] {
    return [...this.#informers.values()].map(({ kind }) => kind);
  }

  /** Keeps every informer running, later ones included, until the signal fires. */
  start(signal: AbortSignal): void {
    this.#signal = signal;
    for (const informer of this.#informers.values()) this.#running.push(informer.run(signal));
  }

  async whenStopped(): Promise<void> {
    await Promise.all(this.#running);
  }

  async whenSynced(timeoutMs: number, signal?: AbortSignal): Promise<void> {
    using limit = deadline(this.#options.clock, { timeoutMs, subject: 'the first list', parent: signal });
    const waiting = new Set(this.#informers.values());
    const settle = (informer: Informer): Promise<boolean> =>
      informer.whenSettled().then(() => waiting.delete(informer));
    try {
      await abortable(Promise.all([...waiting].map(settle)), limit.signal);
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
      const causes = [...waiting].map(
        ({ kind, lastError }) => `${resourceName(kind)} (${lastError ? describeError(lastError) : 'no answer'})`,
      );
      throw new SetupError(`could not list within ${formatDuration(timeoutMs)}: ${causes.join(', ')}`);
    }
  }

  #obtain<T extends KubeObject>(kind: Kind<T>, options: InformerOptions, metadataOnly: boolean): Informer<T> {
    const { client, clock, log, metrics } = this.#options;
    const { labels, fields, optional = false } = options;
    const resource = resourceName(kind);
    const namespace = kind.namespaced ? (options.namespace ?? this.#options.namespace) : undefined;
    const scope = [namespace, ...Object.values(selectionQuery(options)), metadataOnly && 'metadata']
      .filter(Boolean)
      .join();
    const identity = [resource, kind.version, scope, optional].join(' ');
    const existing = this.#informers.get(identity);
    if (existing) return existing as Informer<T>;

    const pageSize = BULKY_KINDS.includes(resource) ? BULKY_PAGE_SIZE : undefined;
    const selection = { namespace, labels, fields, metadataOnly, pageSize };
    const informer = new Informer({ kind, selection, optional, client, clock, log });
    this.#informers.set(identity, informer);
    metrics?.onScrape(() => {
      if (informer.state === 'absent') metrics.informerSilence.remove({ resource, scope });
      else metrics.informerSilence.set({ resource, scope }, informer.silenceMs / 1000);
    });
    if (this.#signal) this.#running.push(informer.run(this.#signal));
    return informer;
  }
}
