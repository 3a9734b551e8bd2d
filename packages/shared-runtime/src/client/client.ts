import * as z from 'zod';
import { defineKind, resourceName, type Kind } from '../api/kind.ts';
import type { Draft, KubeObject, ObjectRef } from '../api/object.ts';
import { TooLargeError } from '../base/bytes.ts';
import { parseWith } from '../base/errors.ts';
import { isJsonObject, isList, valueAt, type JsonObject } from '../base/json.ts';
import { ApiError, isNotFound } from './api-error.ts';
import { decodeObject, decodePage, type Page } from './decode.ts';
import type { ClusterConfig } from './credentials.ts';
import { collectionPath, groupPath, objectPath, selectionQuery, withQuery, type Selection } from './paths.ts';
import { Transport, type ApiRequest, type TransportOptions } from './transport.ts';
import { decodeWatchEvent, linesByChunk, type WatchEvent } from './watch-stream.ts';

export interface ClientOptions extends TransportOptions {
  fieldManager: string;
}

export type CallOptions = Pick<ApiRequest, 'signal' | 'timeoutMs' | 'urgent' | 'parse'>;

export interface WriteOptions {
  subresource?: string;
  dryRun?: boolean;
  fieldManager?: string;
}

export interface DeleteOptions {
  /** Deletes only this incarnation, never a namesake. */
  uid?: string;
  resourceVersion?: string;
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
  gracePeriodSeconds?: number;
}

export interface ListOptions extends Selection {
  metadataOnly?: boolean;
  pageSize?: number;
  /** Lets the server answer from its cache, in one page. That costs it far less, and may be out of date. */
  mayBeStale?: boolean;
}

export interface WatchOptions extends Selection {
  metadataOnly?: boolean;
  resourceVersion: string;
  timeoutSeconds: number;
  signal: AbortSignal;
}

/** Told of this client's writes, so that caches can show them before the watch does. */
export interface WriteObserver {
  /** May throw, to forbid the write. */
  writing?(): void;
  written?(kind: Kind, object: KubeObject): void;
  removed?(kind: Kind, ref: ObjectRef & { uid: string }): void;
}

interface Shared {
  transport: Transport;
  fieldManager: string;
  observers: WriteObserver[];
  kinds: Map<string, Kind>;
  maxPages: number;
}

type Write = Pick<ApiRequest, 'method' | 'path' | 'body' | 'contentType'> & WriteOptions & { force?: boolean };

const PAGE_SIZE = 500;
/** A server that a tenant chose may always offer a next page. */
const MAX_UNTRUSTED_PAGES = 4;

const partial = (as: string): string => `application/json;as=${as};g=meta.k8s.io;v=v1`;

const discoverySchema = z.object({
  resources: z.array(z.object({ name: z.string(), kind: z.string(), namespaced: z.boolean() })),
});

/** Live reads and writes of plain JSON objects on one cluster. */
export class Client {
  readonly #shared: Shared;
  readonly #call: CallOptions;

  static connect(config: ClusterConfig, options: ClientOptions): Client {
    const transport = new Transport(config, options);
    const maxPages = config.untrusted ? MAX_UNTRUSTED_PAGES : Infinity;
    return new Client({ transport, fieldManager: options.fieldManager, observers: [], kinds: new Map(), maxPages }, {});
  }

  private constructor(shared: Shared, call: CallOptions) {
    this.#shared = shared;
    this.#call = call;
  }

  /** A view on the same connections whose calls all carry these options. */
  with(options: CallOptions): Client {
    return new Client(this.#shared, { ...this.#call, ...options });
  }

  async get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T> {
    return decodeObject(kind, await this.#send(kind, { method: 'GET', path: objectPath(kind, ref) }));
  }

  /** `undefined` only when the server says that there is no such object. */
  find<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    return this.get(kind, ref).catch(ignoreNotFound);
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    return (await Array.fromAsync(this.pages(kind, options))).flatMap((page) => page.items);
  }

  async *pages<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): AsyncGenerator<Page<T>> {
    const accept = options.metadataOnly ? partial('PartialObjectMetadataList') : undefined;
    const { maxPages } = this.#shared;
    let limit = options.pageSize ?? PAGE_SIZE;
    let token: string | undefined;
    for (let requests = 0; requests < maxPages; requests++) {
      const paging = options.mayBeStale ? { resourceVersion: '0' } : { limit, continue: token };
      const query = { ...selectionQuery(options), ...paging };
      const path = withQuery(collectionPath(kind, options.namespace), query);
      const reply = await this.#send(kind, { method: 'GET', path, accept }).catch((error: unknown) => {
        // A page of large objects must not keep the others from being listed.
        if (!(error instanceof TooLargeError) || limit === 1) throw error;
        limit = Math.ceil(limit / 8);
      });
      if (reply === undefined) continue;
      const page = decodePage(kind, reply);
      yield page;
      token = page.continue;
      if (token === undefined) return;
    }
    throw new TooLargeError(`the list of ${resourceName(kind)} is longer than the limit of ${maxPages} pages`);
  }

  /** One watch request. It yields `undefined` for each chunk received, as a sign of life. Informers are built on it. */
  async *watch<T extends KubeObject>(kind: Kind<T>, options: WatchOptions): AsyncGenerator<WatchEvent<T> | undefined> {
    const { resourceVersion, timeoutSeconds, signal } = options;
    const query = {
      ...selectionQuery(options),
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion,
      timeoutSeconds,
    };
    const chunks = await this.#shared.transport.stream({
      method: 'GET',
      path: withQuery(collectionPath(kind, options.namespace), query),
      resource: resourceName(kind),
      accept: options.metadataOnly ? partial('PartialObjectMetadata') : undefined,
      signal,
    });
    for await (const lines of linesByChunk(chunks)) {
      yield undefined;
      for (const line of lines) yield decodeWatchEvent(kind, line);
    }
  }

  async create<T extends KubeObject>(kind: Kind<T>, draft: Draft<T>, options?: WriteOptions): Promise<T> {
    const path = collectionPath(kind, draft.metadata.namespace);
    return this.#write(kind, { ...options, method: 'POST', path, body: typed(kind, draft) });
  }

  /** Replaces the object, if its `resourceVersion` is still the latest. */
  async update<T extends KubeObject>(kind: Kind<T>, object: T, options?: WriteOptions): Promise<T> {
    const path = objectPath(kind, object.metadata, options?.subresource);
    return this.#write(kind, { ...options, method: 'PUT', path, body: typed(kind, object) });
  }

  /** A list is a JSON Patch, an object a merge patch. */
  async patch<T extends KubeObject>(
    kind: Kind<T>,
    target: ObjectRef & WriteOptions,
    patch: JsonObject | unknown[],
  ): Promise<T> {
    const { subresource, dryRun, fieldManager } = target;
    const contentType = isList(patch) ? 'application/json-patch+json' : 'application/merge-patch+json';
    const path = objectPath(kind, target, subresource);
    return this.#write(kind, { method: 'PATCH', path, body: patch, contentType, subresource, dryRun, fieldManager });
  }

  /** A server-side apply that takes over any field it conflicts on. */
  async apply<T extends KubeObject>(kind: Kind<T>, draft: Draft<T>, options?: WriteOptions): Promise<T> {
    const path = objectPath(kind, { name: '', ...draft.metadata }, options?.subresource);
    const contentType = 'application/apply-patch+yaml';
    return this.#write(kind, { ...options, method: 'PATCH', path, body: typed(kind, draft), contentType, force: true });
  }

  /** Whether there was anything to delete. Finalizers may keep the object for a while yet. */
  async delete(kind: Kind, ref: ObjectRef, options: DeleteOptions = {}): Promise<boolean> {
    const { uid, resourceVersion, propagationPolicy = 'Background', gracePeriodSeconds } = options;
    const body = { preconditions: { uid, resourceVersion }, propagationPolicy, gracePeriodSeconds };
    for (const observer of this.#shared.observers) observer.writing?.();
    const reply = await this.#send(kind, { method: 'DELETE', path: objectPath(kind, ref), body }).catch(ignoreNotFound);
    if (reply === undefined) return false;
    const removedUid = valueAt(reply, ['details', 'uid']) ?? valueAt(reply, ['metadata', 'uid']);
    if (valueAt(reply, ['metadata', 'deletionTimestamp']) !== undefined)
      this.#announce(kind, decodeObject(kind, reply));
    else if (typeof removedUid === 'string') {
      const removed = { namespace: kind.namespaced ? ref.namespace : undefined, name: ref.name, uid: removedUid };
      for (const observer of this.#shared.observers) observer.removed?.(kind, removed);
    }
    return true;
  }

  /** Asks the server where a kind lives, for objects whose kind is known only at run time. */
  async discover<T extends KubeObject = KubeObject>(type: { apiVersion: string; kind: string }): Promise<Kind<T>> {
    const { apiVersion } = type;
    const { kinds } = this.#shared;
    const resource = `${type.kind} in ${apiVersion}`;
    if (!kinds.has(resource)) {
      const reply = await this.request({ method: 'GET', path: groupPath(apiVersion), resource });
      for (const { name, kind, namespaced } of parseWith(discoverySchema, reply, `the index of ${apiVersion}`)
        .resources) {
        if (!name.includes('/'))
          kinds.set(`${kind} in ${apiVersion}`, defineKind({ apiVersion, kind, plural: name, namespaced }));
      }
    }
    const found = kinds.get(resource);
    if (!found) throw new ApiError(404, undefined, resource);
    return found as Kind<T>;
  }

  /** Any other JSON request, such as one for `/version` or a ServiceAccount's token. */
  request(request: ApiRequest): Promise<unknown> {
    return this.#shared.transport.json({ ...this.#call, ...request });
  }

  observeWrites(observer: WriteObserver): void {
    this.#shared.observers.push(observer);
  }

  /** Read it before a call, and pass it to `distrustConnections` if that call goes unanswered. */
  get connectionGeneration(): number {
    return this.#shared.transport.generation;
  }

  distrustConnections(generation?: number): void {
    this.#shared.transport.distrustConnections(generation);
  }

  /** Ends every call in flight, also those of its views. */
  close(): Promise<void> {
    return this.#shared.transport.close();
  }

  #send(kind: Kind, request: Omit<ApiRequest, 'resource'>): Promise<unknown> {
    return this.request({ ...request, resource: resourceName(kind) });
  }

  async #write<T extends KubeObject>(kind: Kind<T>, write: Write): Promise<T> {
    const { method, body, contentType, dryRun, force, fieldManager = this.#shared.fieldManager } = write;
    for (const observer of this.#shared.observers) observer.writing?.();
    const path = withQuery(write.path, { fieldManager, force, dryRun: dryRun ? 'All' : undefined });
    const object = decodeObject(kind, await this.#send(kind, { method, path, body, contentType }));
    if (!dryRun && (write.subresource ?? 'status') === 'status') this.#announce(kind, object);
    return object;
  }

  #announce(kind: Kind, object: KubeObject): void {
    for (const observer of this.#shared.observers) {
      if (isReleased(object)) observer.removed?.(kind, object.metadata);
      else observer.written?.(kind, object);
    }
  }
}

/** The reply to the write that drops the last finalizer shows an object that is gone, at its previous version. */
export function isReleased(object: KubeObject): boolean {
  const { deletionTimestamp, finalizers = [], deletionGracePeriodSeconds = 0 } = object.metadata;
  // A Namespace is also held by finalizers in its spec.
  const held = object.kind === 'Namespace' && isJsonObject(valueAt(object, ['spec']));
  return deletionTimestamp !== undefined && finalizers.length === 0 && deletionGracePeriodSeconds === 0 && !held;
}

function typed({ apiVersion, kind }: Kind, draft: object): object {
  return { ...draft, apiVersion, kind };
}

function ignoreNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}
