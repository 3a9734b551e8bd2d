import { Allowances } from './allowances.ts';
import { skusOf } from './catalog.ts';
import { at, groupOf, isGroup, isObject, kindOf, listAt, listOf, parentOf, referencesIn, Refusal } from './model.ts';
import { same, textAt, typeOf, type Json, type Reply, type Resource } from './model.ts';
import { isDns, Operations } from './operations.ts';
import { checkApiVersion, Registrations } from './providers.ts';
import { Store } from './store.ts';
import { view } from './view.ts';

export interface Call {
  method: string;
  url: URL;
  body: Json;
  ifMatch?: string;
  /** Makes the operation that this starts fail with this code. */
  failWith?: string;
}

const TAGS = '/providers/Microsoft.Resources/tags/default';
const SYNCHRONOUS = ['a', 'cname', 'roleassignments', 'availabilitysets', 'userassignedidentities'];
/** Recorded: a PUT of these has often succeeded by the time that it is answered. */
const OFTEN_DONE_AT_ONCE = ['networkinterfaces', 'loadbalancers', 'inboundnatrules'];

/** Recorded: the code of a 404, where it is not `ResourceNotFound`. */
const NOT_FOUND: Partial<Record<string, string>> = {
  resourcegroups: 'ResourceGroupNotFound',
  roleassignments: 'RoleAssignmentNotFound',
  virtualmachines: 'NotFound',
  disks: 'NotFound',
  virtualnetworkpeerings: 'NotFound',
};

const vmOf = (id: string): string | undefined => /^.*\/virtualMachines\/[^/]+/i.exec(id)?.[0];

/** Recorded: Network's answer while something else is being written, which is no throttling. */
function retryable(code: string, message: string): Refusal {
  return new Refusal(429, 'RetryableError', 'A retryable error occurred.', { details: [{ code, message }] });
}

/** Azure Resource Manager's verbs. */
export class ResourceManager {
  readonly store = new Store();
  readonly operations = new Operations();
  readonly allowances = new Allowances();
  readonly registrations = new Registrations();
  operationMs: number | ((operation: { method: string; id: string }) => number) = 0;
  pageSize = 8;

  serve(call: Call): Reply {
    const { method, url } = call;
    const id = decodeURIComponent(url.pathname);
    this.operations.advance();
    const operation = this.operations.at(url);
    if (operation) {
      const vm = vmOf(operation.id);
      if (vm) this.allowances.spendOnVm(vm, 'GetOperation');
      return this.operations.poll(operation, url);
    }
    checkApiVersion(id, url.searchParams.get('api-version'));
    if (method === 'POST' && id.endsWith('/register'))
      return this.registrations.register(id, this.#lengthOf(method, id));
    if (method === 'PATCH' && id.endsWith(TAGS)) return this.#patchTags(id.slice(0, -TAGS.length), call.body);
    if (method === 'GET' && id.split('/').length % 2 === 0) return this.#list(id, url);
    if (method === 'PUT') this.registrations.require(id);
    this.store.requireHolders(id);
    if (vmOf(id) === id && method !== 'DELETE')
      this.allowances.spendOnVm(id, method === 'GET' ? 'LowCostGet' : 'PutVM');
    if (method === 'GET') return { status: 200, body: view(this.#require(id), this.store) };
    if (method !== 'PUT' && method !== 'DELETE')
      throw new Refusal(405, 'MethodNotAllowed', `${method} is not simulated.`);
    this.#requireIdle(id, call);
    if (call.ifMatch && call.ifMatch !== this.store.find(id)?.etag)
      throw new Refusal(412, 'PreconditionFailed', 'It has changed.');
    return method === 'PUT' ? this.#put(id, call) : this.#delete(id, call);
  }

  #require(id: string): Resource {
    const resource = this.store.find(id);
    if (!resource) throw new Refusal(404, NOT_FOUND[kindOf(id)] ?? 'ResourceNotFound', `${id} was not found.`);
    return resource;
  }

  #stateOf(id: string): string | undefined {
    return textAt(this.store.find(id), 'properties.provisioningState');
  }

  #requireIdle(id: string, { method, body }: Call): void {
    const root = (each: string): string => (listOf(each) ? parentOf(each) : each);
    if (method === 'PUT' && this.#stateOf(groupOf(id)) === 'Deleting') {
      throw new Refusal(409, 'ResourceGroupBeingDeleted', 'The resource group is being deleted.');
    }
    const running = [...this.operations.running].find((operation) => same(root(operation.id), root(id)));
    const message = 'Another operation on this or a dependent resource is in progress.';
    if (running && same(running.id, id)) throw new Refusal(409, 'AnotherOperationInProgress', message);
    if (running) throw retryable('RetryableErrorDueToAnotherOperation', message);
    const unfinished = referencesIn(body.properties).find((target) => this.#stateOf(target) === 'Updating');
    if (unfinished && !vmOf(id)) throw retryable('ReferencedResourceNotProvisioned', `${unfinished} is being updated.`);
  }

  #put(id: string, call: Call): Reply {
    const kind = kindOf(id);
    const existed = this.store.find(id) !== undefined;
    this.store.put(id, call.body);
    const status = existed || kind === 'availabilitysets' ? 200 : 201;
    const shown = (): Resource => view(this.#require(id), this.store);
    if (isGroup(id) || SYNCHRONOUS.includes(kind)) return { status, body: shown() };

    this.#mark(id, !existed && vmOf(id) ? 'Creating' : 'Updating');
    const headers = this.#start(id, call, () => this.#mark(id, call.failWith ? 'Failed' : 'Succeeded'));
    // Recorded: so has an update of other networking resources, and one of a VM names no time to wait.
    const isQuick = OFTEN_DONE_AT_ONCE.includes(kind) || (existed && /Microsoft\.Network/i.test(id) && !isDns(id));
    if (existed && vmOf(id)) delete headers['retry-after'];
    if (isQuick && !call.failWith && this.#lengthOf('PUT', id) === 0) {
      this.operations.advance();
      // Recorded: there is then no `Retry-After`, and for an interface not always a URL.
      const url = kind === 'networkinterfaces' && !existed ? undefined : headers['azure-asyncoperation'];
      return { status, headers: url ? { 'azure-asyncoperation': url } : {}, body: shown() };
    }
    // Recorded: DNS answers 202 with no resource, and a disk 202 with one.
    if (isDns(id)) return { status: 202, headers, body: {} };
    return { status: kind === 'disks' ? 202 : status, headers, body: shown() };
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
    const finish = (): void => {
      if (!call.failWith) this.store.delete(id);
      this.#mark(id, 'Failed');
    };
    return { status: 202, headers: this.#start(id, call, finish) };
  }

  #mark(id: string, provisioningState: string): void {
    const resource = this.store.find(id);
    if (resource) resource.properties.provisioningState = provisioningState;
    this.store.touch(id);
    if (kindOf(id) !== 'extensions') return;
    // MicrosoftDocs/azure-docs#64646: a failed extension puts its VM into the state Failed.
    const failed = this.store.under(`${parentOf(id)}/extensions`).some((each) => this.#stateOf(each.id) === 'Failed');
    this.#mark(parentOf(id), failed ? 'Failed' : 'Succeeded');
  }

  #lengthOf(method: string, id: string): number {
    return typeof this.operationMs === 'number' ? this.operationMs : this.operationMs({ method, id });
  }

  #start(id: string, { method, url, failWith }: Call, finish: () => void): Record<string, string> {
    return this.operations.start({ method, id, url, failWith, lengthMs: this.#lengthOf(method, id) }, finish);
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
    if (!everything) return found.filter(({ id }) => id.split('/').length === 9).map((each) => view(each, this.store));
    // Resource Manager lists only what has a location of its own.
    return found
      .filter(({ id }) => !['a', 'cname', 'roleassignments'].includes(kindOf(id)))
      .map(({ id, name, tags, managedBy }) => ({ id, name, type: typeOf(id), tags, managedBy }));
  }
}
