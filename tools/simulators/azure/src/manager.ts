import { clusterOf, credentialsOf, finishAks, isAks, requireOtherSystemPool } from './aks.ts';
import { Allowances } from './allowances.ts';
import { skusOf, type Size } from './catalog.ts';
import {
  at,
  groupOf,
  isGroup,
  isObject,
  kindOf,
  listAt,
  listOf,
  merged,
  parentOf,
  referencesIn,
  Refusal,
} from './model.ts';
import { same, textAt, typeOf, type Json, type Reply, type Resource } from './model.ts';
import { isDns, Operations } from './operations.ts';
import { checkApiVersion, Registrations } from './providers.ts';
import { finishInstances, SCALE_SET, setOf } from './scale-sets.ts';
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
const HEALTH = '/providers/Microsoft.ResourceHealth/availabilityStatuses/current';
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

const vmOf = (id: string): string | undefined => /^.*\/virtualMachine(ScaleSet)?s\/[^/]+/i.exec(id)?.[0];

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
  extraSizes: readonly Size[] = [];
  aksKubeconfig: string | undefined;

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
    if (method === 'POST') {
      const [, holder = '', action = ''] = /(.*)\/(.*)/.exec(id) ?? [];
      return { status: 200, body: credentialsOf(this.#require(holder), action, this.aksKubeconfig) };
    }
    if (id.endsWith(HEALTH)) {
      const isUp = this.#require(id.slice(0, -HEALTH.length)).properties.provisioningState === 'Succeeded';
      return { status: 200, body: { properties: { availabilityState: isUp ? 'Available' : 'Unavailable' } } };
    }
    if (method === 'PATCH' && id.endsWith(TAGS)) return this.#patchTags(id.slice(0, -TAGS.length), call.body);
    if (method === 'GET' && id.split('/').length % 2 === 0) return this.#list(id, url);
    if (method === 'PUT') this.registrations.require(id);
    this.store.requireHolders(id);
    if (vmOf(id) === id && method !== 'DELETE')
      this.allowances.spendOnVm(id, method === 'GET' ? 'LowCostGet' : 'PutVM');
    if (isAks(id) && method !== 'DELETE') this.allowances.spendOnVm(id, method === 'GET' ? 'GetAks' : 'PutAks');
    if (method === 'GET') return { status: 200, body: view(this.#require(id), this.store) };
    const isPatch = method === 'PATCH' && same(typeOf(id), SCALE_SET);
    if (method !== 'PUT' && method !== 'DELETE' && !isPatch)
      throw new Refusal(405, 'MethodNotAllowed', `${method} is not simulated.`);
    this.#requireIdle(id, call);
    const tags = ['etag', 'eTag', 'properties.eTag'].map((path) => textAt(this.store.find(id), path));
    if (call.ifMatch && !tags.includes(call.ifMatch)) throw new Refusal(412, 'PreconditionFailed', 'It has changed.');
    if (isPatch) {
      const old = this.#require(id);
      return this.#put(id, {
        ...call,
        body: { ...(merged(old, call.body) as Json), tags: call.body.tags ?? old.tags },
      });
    }
    return method === 'PUT' ? this.#put(id, call) : this.#delete(id, call);
  }

  /** Does what follows once a write of the resource has ended. */
  finish(id: string, failed: boolean): void {
    const resource = this.store.find(id);
    if (resource && same(typeOf(id), SCALE_SET)) finishInstances(resource, this.store, failed);
    if (resource && isAks(id) && !failed) finishAks(resource, this.store);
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
    if (isAks(id)) this.#requireAksIdle(id, method);
    const running = [...this.operations.running].find((operation) => same(root(operation.id), root(id)));
    const message = 'Another operation on this or a dependent resource is in progress.';
    if (running && same(running.id, id)) throw new Refusal(409, 'AnotherOperationInProgress', message);
    if (running) throw retryable('RetryableErrorDueToAnotherOperation', message);
    const unfinished = referencesIn(body.properties).find((target) => this.#stateOf(target) === 'Updating');
    if (unfinished && !vmOf(id)) throw retryable('ReferencedResourceNotProvisioned', `${unfinished} is being updated.`);
  }

  /** Microsoft, "Troubleshoot the OperationNotAllowed error". Different pools may run side by side. */
  #requireAksIdle(id: string, method: string): void {
    const cluster = clusterOf(id);
    const clashes = (other: string): boolean =>
      isAks(other) &&
      same(clusterOf(other), cluster) &&
      [other, id].some((each) => same(each, cluster) || same(other, id));
    if ([...this.operations.running].some((operation) => clashes(operation.id))) {
      throw new Refusal(
        409,
        'OperationNotAllowed',
        "Operation is not allowed because there's an in progress operation.",
      );
    }
    const isStopped = textAt(this.store.find(cluster), 'properties.powerState.code') === 'Stopped';
    if (isStopped && method !== 'DELETE') throw new Refusal(400, 'OperationNotAllowed', 'The cluster is stopped.');
    const pool = id === cluster ? undefined : this.store.find(id);
    if (method === 'DELETE' && pool?.properties.mode === 'System') requireOtherSystemPool(pool, this.store);
  }

  #put(id: string, call: Call): Reply {
    const kind = kindOf(id);
    const existed = this.store.find(id) !== undefined;
    this.store.put(id, call.body);
    const status = existed || kind === 'availabilitysets' ? 200 : 201;
    const shown = (): Resource => view(this.#require(id), this.store);
    if (isGroup(id) || SYNCHRONOUS.includes(kind)) return { status, body: shown() };

    const isMachinery = vmOf(id) ?? isAks(id);
    this.#mark(id, !existed && isMachinery ? 'Creating' : isAks(id) ? 'Upgrading' : 'Updating');
    const headers = this.#start(id, call, () => {
      this.#mark(id, call.failWith ? 'Failed' : 'Succeeded');
      this.finish(id, call.failWith !== undefined);
    });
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
    // Users report this for an instance that is already on its way out.
    if (setOf(this.#require(id)) && this.#stateOf(id) === 'Deleting') {
      throw new Refusal(400, 'InvalidParameter', 'It is not an active Virtual Machine Scale Set VM instanceId.');
    }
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
    if (kindOf(id) !== 'extensions' || !vmOf(id)) return;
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
      return skusOf(/location eq '(.*)'/.exec(url.searchParams.get('$filter') ?? '')?.[1] ?? '', this.extraSizes);
    this.#require(groupOf(path));
    const depth = path.split('/').length + 1;
    if (depth > 9) this.#require(parentOf(`${path}/any`));
    const list = listOf(`${path}/any`);
    if (list) return listAt(this.#require(parentOf(`${path}/any`)).properties, list);
    const everything = same(path, `${groupOf(path)}/resources`);
    const found = this.store.under(everything ? `${groupOf(path)}/providers` : path);
    if (!everything) {
      const set = /'virtualMachineScaleSet\/id' eq '(.*)'/.exec(url.searchParams.get('$filter') ?? '')?.[1];
      return found
        .filter((each) => each.id.split('/').length === depth)
        .filter((each) => !set || same(textAt(each, 'properties.virtualMachineScaleSet.id'), set))
        .map((each) => view(each, this.store, url.searchParams.get('$expand')));
    }
    // Resource Manager lists only what has a location of its own.
    return found
      .filter(
        ({ id }) =>
          !['a', 'cname', 'roleassignments'].includes(kindOf(id)) &&
          !/(ScaleSets|managedClusters|fleets)\/[^/]+\//i.test(id),
      )
      .map(({ id, name, tags, managedBy }) => ({ id, name, type: typeOf(id), tags, managedBy }));
  }
}
