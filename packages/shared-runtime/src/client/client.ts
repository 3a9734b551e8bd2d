import * as z from 'zod';
import { defineKind, resourceName, type Kind } from '../api/kind.ts';
import type { Draft, KubeObject, ObjectMeta, ObjectRef } from '../api/object.ts';
import { TooLargeError } from '../base/bytes.ts';
import { parseWith } from '../base/errors.ts';
import { cloneJson, isJsonObject, isList, valueAt, type JsonObject } from '../base/json.ts';
import { applyMergePatch } from '../patch/merge-patch.ts';
import { ApiError, isKindNotServed, isNotFound } from './api-error.ts';
import { decodeObject, decodePage, type Page } from './decode.ts';
import type { ClusterConfig } from './credentials.ts';
import type { DryRun } from './dry-run.ts';
import { collectionPath, groupPath, objectPath, selectionQuery, withQuery, type Selection } from './paths.ts';
import { Transport, type ApiRequest, type TransportOptions } from './transport.ts';
import { decodeWatchEvent, linesByChunk, type WatchEvent } from './watch-stream.ts';

export interface ClientOptions extends TransportOptions {
  fieldManager: string;
  /** Takes every write in the server's place. */
  dryRun?: DryRun;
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
  /** In place of a workload cluster's few, for a caller of `pages` that keeps little of each. */
  maxPages?: number;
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
  dryRun: DryRun | undefined;
}

type Write = Pick<ApiRequest, 'method' | 'path' | 'body' | 'contentType'> &
  WriteOptions & { force?: boolean; ref: Partial<ObjectMeta> };

const JSON_PATCH = 'application/json-patch+json';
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
    const { fieldManager, dryRun } = options;
    return new Client({ transport, fieldManager, dryRun, observers: [], kinds: new Map(), maxPages }, {});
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
    const { dryRun } = this.#shared;
    const written = dryRun?.find(kind, ref);
    if (written && !written.after) throw refusal(404, 'NotFound', ref);
    if (written) return cloneJson(written.after as T);
    const object = decodeObject(kind, await this.#send(kind, { method: 'GET', path: objectPath(kind, ref) }));
    dryRun?.saw(kind, object);
    return object;
  }

  /** `undefined` only when the server says that there is no such object. */
  find<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    return this.get(kind, ref).catch(ignoreNotFound);
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const items = (await Array.fromAsync(this.pages(kind, options))).flatMap((page) => page.items);
    return this.#shared.dryRun?.list(kind, items, options) ?? items;
  }

  async *pages<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): AsyncGenerator<Page<T>> {
    const accept = options.metadataOnly ? partial('PartialObjectMetadataList') : undefined;
    const { maxPages = this.#shared.maxPages } = options;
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
    return this.#write(kind, { ...options, method: 'POST', path, ref: draft.metadata, body: typed(kind, draft) });
  }

  /** Replaces the object, if its `resourceVersion` is still the latest. */
  async update<T extends KubeObject>(kind: Kind<T>, object: T, options?: WriteOptions): Promise<T> {
    const path = objectPath(kind, object.metadata, options?.subresource);
    return this.#write(kind, { ...options, method: 'PUT', path, ref: object.metadata, body: typed(kind, object) });
  }

  /** A list is a JSON Patch, an object a merge patch. */
  async patch<T extends KubeObject>(
    kind: Kind<T>,
    target: ObjectRef & WriteOptions,
    patch: JsonObject | unknown[],
  ): Promise<T> {
    const { subresource, dryRun, fieldManager } = target;
    const contentType = isList(patch) ? JSON_PATCH : 'application/merge-patch+json';
    const path = objectPath(kind, target, subresource);
    return this.#write(kind, {
      method: 'PATCH',
      path,
      ref: target,
      body: patch,
      contentType,
      subresource,
      dryRun,
      fieldManager,
    });
  }

  /** A server-side apply that takes over any field it conflicts on. */
  async apply<T extends KubeObject>(kind: Kind<T>, draft: Draft<T>, options?: WriteOptions): Promise<T> {
    const path = objectPath(kind, { name: '', ...draft.metadata }, options?.subresource);
    const contentType = 'application/apply-patch+yaml';
    return this.#write(kind, {
      ...options,
      method: 'PATCH',
      path,
      ref: draft.metadata,
      body: typed(kind, draft),
      contentType,
      force: true,
    });
  }

  /** Whether there was anything to delete. Finalizers may keep the object for a while yet. */
  async delete(kind: Kind, ref: ObjectRef, options: DeleteOptions = {}): Promise<boolean> {
    const { uid, resourceVersion, propagationPolicy = 'Background', gracePeriodSeconds } = options;
    if (this.#shared.dryRun) return this.#pretendToDelete(kind, ref);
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
    const { method, path } = request;
    if (this.isDryRun && method !== 'GET' && !/[?&]dryRun=All(&|$)/.test(path)) {
      return Promise.reject(new Error(`a dry run cannot ${method} ${request.resource}`));
    }
    return this.#shared.transport.json({ ...this.#call, ...request });
  }

  /** Whether its writes reach no server. Its own reads and its caches show them all the same. */
  get isDryRun(): boolean {
    return this.#shared.dryRun !== undefined;
  }

  /** For a dry run: goes on as if the object had been stored like this. */
  pretend<T extends KubeObject>(kind: Kind<T>, before: KubeObject | undefined, after: T): T {
    if (!this.#shared.dryRun) throw new TypeError('only a dry run can pretend');
    this.#shared.dryRun.saw(kind, before);
    const object = this.#shared.dryRun.store(kind, before, after);
    this.#announce(kind, object);
    return object;
  }

  /** Any other reply as it arrives, such as a Pod's log. Only the signal ends it. */
  stream(request: ApiRequest & { signal: AbortSignal }): Promise<AsyncIterable<Uint8Array>> {
    return this.#shared.transport.stream(request);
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
    if (this.isDryRun && !write.dryRun) return this.#pretendToWrite(kind, write);
    const { method, body, contentType, dryRun, force, fieldManager = this.#shared.fieldManager } = write;
    for (const observer of this.#shared.observers) observer.writing?.();
    const path = withQuery(write.path, { fieldManager, force, dryRun: dryRun ? 'All' : undefined });
    const object = decodeObject(kind, await this.#send(kind, { method, path, body, contentType }));
    if (!dryRun && (write.subresource ?? 'status') === 'status') this.#announce(kind, object);
    return object;
  }

  async #pretendToWrite<T extends KubeObject>(kind: Kind<T>, write: Write): Promise<T> {
    const { method, body, contentType, force } = write;
    const ref = { namespace: write.ref.namespace, name: write.ref.name ?? `${write.ref.generateName ?? ''}xxxxx` };
    const before = await this.find(kind, ref).catch((error: unknown) => {
      // Its CRD may be among the earlier writes.
      if (!isKindNotServed(error)) throw error;
      return undefined;
    });
    if (before && method === 'POST') throw refusal(409, 'AlreadyExists', ref);
    if (!before && method !== 'POST' && !force) throw refusal(404, 'NotFound', ref);
    const merged = applyMergePatch(method === 'PUT' ? {} : before, body);
    const worked = applyMergePatch(merged, { metadata: { name: ref.name } }) as T;
    if (!before || !(force || contentType === JSON_PATCH)) return this.pretend(kind, before, worked);
    // Only the server knows what an apply removes, and which defaults come back.
    const isStored = await this.#send(kind, {
      method: 'GET',
      path: objectPath(kind, ref),
      accept: partial('PartialObjectMetadata'),
    }).catch(ignoreNotFound);
    return this.pretend(
      kind,
      before,
      isStored || !force ? await this.#write(kind, { ...write, dryRun: true }) : worked,
    );
  }

  async #pretendToDelete(kind: Kind, ref: ObjectRef): Promise<boolean> {
    const before = await this.find(kind, ref);
    if (!before) return false;
    this.#shared.dryRun?.remove(kind, before);
    for (const observer of this.#shared.observers) observer.removed?.(kind, before.metadata);
    return true;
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

function refusal(code: number, reason: string, { name }: ObjectRef): ApiError {
  return new ApiError(code, { reason, message: `${name}: ${reason}`, details: { name } }, name);
}

function ignoreNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}
