import { randomUUID } from 'node:crypto';
import { afterAksDeletion, isAks } from './aks.ts';
import { isRegion } from './catalog.ts';
import {
  CHILDREN,
  childrenOf,
  groupOf,
  isGroup,
  isObject,
  isUnder,
  kindOf,
  listAt,
  listOf,
  parentOf,
} from './model.ts';
import {
  referencesIn,
  Refusal,
  same,
  subscriptionOf,
  textAt,
  typeOf,
  type Inventory,
  type Json,
  type Resource,
} from './model.ts';
import { checkBasics, disksOf, RULES } from './rules.ts';
import { afterDeletion } from './scale-sets.ts';

const IN_USE: Partial<Record<string, string>> = {
  subnets: 'InUseSubnetCannotBeDeleted',
  virtualnetworks: 'InUseSubnetCannotBeDeleted',
  networksecuritygroups: 'InUseNetworkSecurityGroupCannotBeDeleted',
  routetables: 'InUseRouteTableCannotBeDeleted',
  publicipaddresses: 'PublicIPAddressCannotBeDeleted',
  networkinterfaces: 'NicInUse',
};

/** The resources of all subscriptions, and the rules between them. Every change here is immediate. */
export class Store implements Inventory {
  coreQuota: Inventory['coreQuota'] = () => Infinity;
  /** By subscription and then by ID, both in lower case, so that no request costs more for the others' resources. */
  readonly #subscriptions = new Map<string, Map<string, Resource>>();
  #counter = 0;

  nextNumber(): number {
    return ++this.#counter;
  }

  under(holder: string): Resource[] {
    const prefix = `${holder.toLowerCase()}/`;
    const searched = holder.split('/').length < 3 ? this.#subscriptions.values() : [this.#near(holder)];
    return [...searched].flatMap((resources) =>
      [...resources].filter(([id]) => `${id}/`.startsWith(prefix)).map(([, resource]) => resource),
    );
  }

  find(id: string): Resource | undefined {
    const resources = this.#near(id);
    const holder = listOf(id) && resources.get(parentOf(id).toLowerCase());
    return holder ? childrenOf(holder).find((child) => same(child.id, id)) : resources.get(id.toLowerCase());
  }

  /** The resource that an ID is, or is listed in. */
  holderOf(id: string): Resource | undefined {
    return this.find(listOf(id) ? parentOf(id) : id);
  }

  set(resource: Resource): void {
    this.#near(resource.id).set(resource.id.toLowerCase(), resource);
    this.touch(resource.id);
  }

  touch(id: string): void {
    const holder = this.holderOf(id);
    if (holder && isAks(id)) (kindOf(id) === 'agentpools' ? holder.properties : holder).eTag = randomUUID();
    if (!holder || !/Microsoft\.Network|\/virtualMachineScaleSets\/[^/]+$/i.test(id)) return;
    const etag = `W/"${randomUUID()}"`;
    for (const each of [holder, ...childrenOf(holder)]) each.etag = etag;
  }

  /** Throws the 404 for an ID whose group or parent is missing. */
  requireHolders(id: string): void {
    if (isGroup(id) || !/\/resourceGroups\//i.test(id)) return;
    if (!this.find(groupOf(id))) throw new Refusal(404, 'ResourceGroupNotFound', `${groupOf(id)} could not be found.`);
    const nested = id.split('/').length === 11;
    // Recorded: Network names the parent itself for the children that it lists in it.
    const code = listOf(id) ? 'ResourceNotFound' : 'ParentResourceNotFound';
    if (nested && !this.find(parentOf(id))) throw new Refusal(404, code, `${parentOf(id)} was not found.`);
  }

  /** Replaces the resource whole: children and tags that the body lacks are gone. */
  put(id: string, body: Json): void {
    this.requireHolders(id);
    const list = listOf(id);
    if (list) {
      this.#putChildren(id, (children) => [...children, { ...body, name: id.split('/').pop() }]);
      return;
    }
    const old = this.find(id);
    const resource = normalised(old?.id ?? id, structuredClone(body));
    checkBasics(resource);
    if (isGroup(id) && !isRegion(textAt(body, 'location') ?? '')) {
      throw new Refusal(400, 'LocationNotAvailableForResourceGroup', 'There is no such location.');
    }
    const own = new Set(childrenOf(resource).map((child) => child.id.toLowerCase()));
    const dangling = referencesIn(resource.properties).find((target) =>
      isUnder(target, id) ? !own.has(target.toLowerCase()) : !this.find(target) && !this.#pointedTo(old, target),
    );
    if (dangling) throw new Refusal(400, 'InvalidResourceReference', `${dangling} was not found.`);
    for (const child of old ? childrenOf(old) : []) {
      if (!own.has(child.id.toLowerCase())) this.requireUnused(child.id);
    }
    RULES[typeOf(id).toLowerCase()]?.(resource, old, this);
    this.set(resource);
  }

  requireUnused(id: string): void {
    const holder = this.holderOf(id);
    const others = this.under('').filter((each) => each !== holder && !(isGroup(id) && isUnder(each.id, id)));
    // A peering or a DNS link does not hold the network that it leads to.
    const holds = (target: string): boolean => isUnder(target, id) && kindOf(target) !== 'virtualnetworks';
    const user = others.find((each) => referencesIn(each.properties).some(holds))?.id ?? textAt(holder, 'managedBy');
    if (user) throw new Refusal(400, IN_USE[kindOf(id)] ?? 'ResourceInUse', `${id} is in use by ${user}.`);
    if (kindOf(id) === 'privatednszones' && this.under(`${id}/virtualNetworkLinks`).length > 0) {
      throw new Refusal(409, 'CannotDeleteResource', 'The zone still has links.');
    }
  }

  delete(id: string): void {
    if (listOf(id)) {
      if (this.find(id)) this.#putChildren(id, (children) => children);
      return;
    }
    for (const resource of this.under(id)) {
      this.#near(resource.id).delete(resource.id.toLowerCase());
      afterDeletion(resource, this);
      afterAksDeletion(resource, this);
      if (kindOf(resource.id) !== 'virtualmachines') continue;
      for (const disk of disksOf(resource)) delete this.find(disk)?.managedBy;
    }
  }

  /** The resources of the subscription that an ID lies in. */
  #near(id: string): Map<string, Resource> {
    const key = subscriptionOf(id).toLowerCase();
    const resources = this.#subscriptions.get(key) ?? new Map<string, Resource>();
    this.#subscriptions.set(key, resources);
    return resources;
  }

  #pointedTo(old: Resource | undefined, target: string): boolean {
    return referencesIn(old?.properties).some((each) => same(each, target));
  }

  #putChildren(id: string, change: (others: Json[]) => Json[]): void {
    const [holder, list = ''] = [this.holderOf(id), listOf(id)];
    if (!holder) return;
    const others = listAt(holder.properties, list).filter((child) => !same(child.id, id));
    this.put(holder.id, { ...holder, properties: { ...holder.properties, [list]: change(others) } });
  }
}

function normalised(id: string, body: Json): Resource {
  const properties: Json = { ...(isObject(body.properties) ? body.properties : {}), provisioningState: 'Succeeded' };
  for (const list of CHILDREN[kindOf(id)] ?? []) {
    properties[list] = listAt(properties, list).map((child) => normalised(`${id}/${list}/${child.name}`, child));
  }
  if (kindOf(id) === 'userassignedidentities') properties.clientId ??= randomUUID();
  return { ...body, id, name: id.split('/').pop() ?? '', properties };
}
