import { skusOf } from './catalog.ts';
import type { Reply } from './login.ts';
import { at, groupOf, isObject, kindOf, listAt, listOf, parentOf, Refusal, same, textAt, type Json } from './model.ts';
import { isGroup, Store } from './store.ts';

export interface Operation {
  method: string;
  id: string;
  status: 'InProgress' | 'Succeeded' | 'Failed';
  startedAt: number;
  dueAt: number;
  error?: { code: string; message: string };
}

export interface Call {
  method: string;
  url: URL;
  body: Json;
  ifMatch?: string;
  /** Makes the operation that this starts fail with this code. */
  failWith?: string;
}

const TAGS = '/providers/Microsoft.Resources/tags/default';
const SYNCHRONOUS = ['a', 'roleassignments', 'availabilitysets', 'userassignedidentities'];

export function waitHeaders(ms: number): Record<string, string> {
  const rounded = Math.max(0, Math.ceil(ms));
  return { 'retry-after': String(Math.ceil(rounded / 1000)), 'retry-after-ms': String(rounded) };
}

/** Azure Resource Manager's verbs and its asynchronous operations. */
export class ResourceManager {
  readonly store = new Store();
  readonly operations: Operation[] = [];
  operationMs: number | ((operation: { method: string; id: string }) => number) = 0;
  pageSize = 8;
  readonly #running = new Map<Operation, () => void>();

  /** Ends the operations that are due. Whatever reads the store calls this first, so no timer is needed. */
  advance(): void {
    for (const [operation, finish] of this.#running) {
      if (operation.dueAt > performance.now()) continue;
      this.#running.delete(operation);
      operation.status = operation.error ? 'Failed' : 'Succeeded';
      finish();
    }
  }

  serve(call: Call): Reply {
    const { method, url } = call;
    const id = decodeURIComponent(url.pathname);
    this.advance();
    if (!url.searchParams.has('api-version')) throw new Refusal(400, 'MissingApiVersionParameter', 'No api-version.');
    const [, style, index] = /\/(operations|operationresults)\/(\d+)$/.exec(id) ?? [];
    if (style) return this.#poll(this.operations[Number(index)], style === 'operations');
    if (method === 'PATCH' && id.endsWith(TAGS)) return this.#patchTags(id.slice(0, -TAGS.length), call.body);
    if (method === 'GET' && id.split('/').length % 2 === 0) return this.#list(id, url);
    this.store.requireHolders(id);
    if (method === 'GET') return { status: 200, body: this.store.view(this.#require(id)) };
    if (method !== 'PUT' && method !== 'DELETE')
      throw new Refusal(405, 'MethodNotAllowed', `${method} is not simulated.`);
    this.#requireIdle(id, method);
    if (call.ifMatch && call.ifMatch !== this.store.find(id)?.etag)
      throw new Refusal(412, 'PreconditionFailed', 'It has changed.');
    return method === 'PUT' ? this.#put(id, call) : this.#delete(id, call);
  }

  #require(id: string): NonNullable<ReturnType<Store['find']>> {
    const resource = this.store.find(id);
    if (!resource)
      throw new Refusal(404, isGroup(id) ? 'ResourceGroupNotFound' : 'ResourceNotFound', `${id} was not found.`);
    return resource;
  }

  #requireIdle(id: string, method: string): void {
    const root = (each: string): string => (listOf(each) ? parentOf(each) : each);
    if (method === 'PUT' && textAt(this.store.find(groupOf(id)), 'properties.provisioningState') === 'Deleting') {
      throw new Refusal(409, 'ResourceGroupBeingDeleted', 'The resource group is being deleted.');
    }
    if (this.#running.keys().some((operation) => same(root(operation.id), root(id)))) {
      throw new Refusal(
        409,
        'AnotherOperationInProgress',
        'Another operation on this or a dependent resource is in progress.',
      );
    }
  }

  #put(id: string, call: Call): Reply {
    const existed = this.store.find(id) !== undefined;
    this.store.put(id, call.body);
    const immediate = isGroup(id) || SYNCHRONOUS.includes(kindOf(id));
    const creating = !existed && kindOf(id) === 'virtualmachines';
    if (!immediate) this.#mark(id, creating ? 'Creating' : 'Updating');
    const finish = (): void => this.#mark(id, call.failWith ? 'Failed' : 'Succeeded');
    const headers = immediate ? {} : this.#start(id, call, finish);
    const created = !existed && kindOf(id) !== 'availabilitysets';
    return { status: created ? 201 : 200, headers, body: this.store.view(this.#require(id)) };
  }

  #delete(id: string, call: Call): Reply {
    if (isGroup(id)) this.#require(id);
    if (!this.store.find(id)) return { status: 204 };
    this.store.requireUnused(id);
    if (SYNCHRONOUS.includes(kindOf(id))) {
      this.store.delete(id);
      return { status: 200 };
    }
    this.#mark(id, 'Deleting');
    const finish = (): void => (call.failWith ? this.#mark(id, 'Failed') : this.store.delete(id));
    const headers = this.#start(id, call, finish);
    if (isGroup(id)) delete headers['azure-asyncoperation'];
    return { status: 202, headers };
  }

  #mark(id: string, provisioningState: string): void {
    const resource = this.store.find(id);
    if (resource) resource.properties.provisioningState = provisioningState;
    this.store.touch(id);
  }

  #start(id: string, { method, url, failWith }: Call, finish: () => void): Record<string, string> {
    const lengthMs = typeof this.operationMs === 'number' ? this.operationMs : this.operationMs({ method, id });
    const startedAt = performance.now();
    const error = failWith === undefined ? undefined : { code: failWith, message: 'The operation failed.' };
    const operation: Operation = { method, id, status: 'InProgress', startedAt, dueAt: startedAt + lengthMs, error };
    const index = this.operations.push(operation) - 1;
    this.#running.set(operation, finish);
    const address = (style: string): string =>
      `${url.origin}${id.split('/').slice(0, 3).join('/')}/${style}/${index}${url.search}`;
    const location: Record<string, string> = method === 'DELETE' ? { location: address('operationresults') } : {};
    return { 'azure-asyncoperation': address('operations'), ...location, ...waitHeaders(lengthMs) };
  }

  #poll(operation: Operation | undefined, asStatus: boolean): Reply {
    if (!operation) throw new Refusal(404, 'NotFound', 'There is no such operation.');
    const { status, error, dueAt } = operation;
    const running = status === 'InProgress';
    const headers = running ? waitHeaders(dueAt - performance.now()) : {};
    if (asStatus) return { status: 200, headers, body: { status, error: running ? undefined : error } };
    if (!running && error) throw new Refusal(409, error.code, error.message);
    return { status: running ? 202 : 200, headers };
  }

  #patchTags(id: string, body: Json): Reply {
    const resource = this.#require(id);
    const given = at(body, 'properties.tags');
    const patch = isObject(given) ? (given as Record<string, string>) : {};
    const kept = Object.entries(resource.tags ?? {}).filter(
      ([key]) => !Object.keys(patch).some((each) => same(each, key)),
    );
    resource.tags = { ...Object.fromEntries(kept), ...(body.operation === 'Merge' ? patch : {}) };
    this.store.touch(id);
    return { status: 200, body: { properties: { tags: resource.tags } } };
  }

  #list(path: string, url: URL): Reply {
    const all = this.#items(path, url);
    const skip = Number(url.searchParams.get('$skiptoken'));
    const isSkus = path.endsWith('/skus');
    const end = isSkus ? all.length : skip + this.pageSize;
    const next = new URL(url);
    next.searchParams.set('$skiptoken', String(end));
    return { status: 200, body: { value: all.slice(skip, end), nextLink: end < all.length ? next.href : undefined } };
  }

  #items(path: string, url: URL): unknown[] {
    if (path.endsWith('/skus'))
      return skusOf(/location eq '(.*)'/.exec(url.searchParams.get('$filter') ?? '')?.[1] ?? '');
    this.#require(groupOf(path));
    const list = listOf(`${path}/any`);
    if (list) return listAt(this.#require(parentOf(`${path}/any`)).properties, list);
    const everything = same(path, `${groupOf(path)}/resources`);
    const found = this.store.under(everything ? `${groupOf(path)}/providers` : path);
    return everything
      ? found.map(({ id, name, tags }) => ({ id, name, tags }))
      : found.filter(({ id }) => id.split('/').length === 9).map((each) => this.store.view(each));
  }
}
