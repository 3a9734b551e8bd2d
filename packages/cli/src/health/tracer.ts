import { groupOf, isDeleting, isForbidden, keyOf, refersTo } from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL } from '@pentad/shared-runtime/cluster-api';
import { valueAt } from '@pentad/shared-runtime/data';
import { listReported } from '../cluster/listing.ts';
import type { Found, Session } from '../cluster/session.ts';
import { referencesOf, type Reference } from './references.ts';
import { verdictOn, type Verdict } from './verdict.ts';

/** One object on the way to a cause. */
export interface Step {
  kind: string;
  namespace?: string;
  name: string;
  /** Absent for an object that is well, and only leads on. */
  state?: Verdict['state'] | 'Missing' | 'Cycle' | 'Hidden';
  reason?: string;
  message?: string;
  causes: Step[];
}

interface Neighbourhood {
  byIdentity: Map<string, Found>;
  byOwner: Map<string, Found[]>;
}

const WAITS = /^(Waiting|Awaiting|Dependency|Pending$|Provisioning$)/;

export function isWait({ reason = '' }: Pick<Step, 'reason'>): boolean {
  return WAITS.test(reason);
}

const identityOf = ({ kind, object }: Found): string => `${kind.group}/${kind.kind} ${keyOf(object.metadata)}`;

/** Follows references, owned objects and owners from one object to whatever is wrong. Each object is visited once. */
export class Tracer {
  readonly gaps = new Set<string>();
  readonly #session: Session;
  readonly #namespaces = new Map<string | undefined, Promise<Neighbourhood>>();
  readonly #visited = new Set<string>();
  readonly #objects = new WeakMap<Step, Found>();

  constructor(session: Session) {
    this.#session = session;
  }

  async trace(found: Found): Promise<Step> {
    const step = await this.#descend(found, []);
    // What it waits for may be a sibling, as a machine waits for its bootstrap data.
    for (const leaf of leavesOf(step).filter(isWait)) {
      const waiter = this.#objects.get(leaf);
      if (waiter) leaf.causes.push(...(await this.#ascend(waiter)));
    }
    return step;
  }

  /** `chain` holds the objects whose references led here, in which a repeat is a cycle. */
  async #descend(found: Found, chain: readonly string[]): Promise<Step> {
    this.#visited.add(identityOf(found));
    const step = this.#stepFor(found);
    step.causes.push(...(await this.#followReferences(found, [...chain, identityOf(found)])));
    const { byOwner } = await this.#around(found.object.metadata.namespace);
    const members = refersTo(found.object, Cluster) ? byOwner.get(found.object.metadata.name) : [];
    for (const child of [...(byOwner.get(found.object.metadata.uid) ?? []), ...(members ?? [])]) {
      if (!this.#visited.has(identityOf(child))) step.causes.push(...ifTroubled(await this.#descend(child, [])));
    }
    return step;
  }

  async #followReferences(found: Found, chain: readonly string[]): Promise<Step[]> {
    const { state } = this.#stepFor(found);
    // A deletion removes what the spec still names.
    const missingCounts = state !== undefined && !isDeleting(found.object);
    const steps = [];
    for (const reference of referencesOf(found)) {
      // What a healthy object uses, such as a Secret, is not worth reading.
      if (!state && !this.#session.catalog.find(reference)?.isReported) continue;
      const target = await this.#resolve(reference);
      if (!('object' in target)) {
        if (missingCounts) steps.push(target);
      } else if (chain.includes(identityOf(target))) {
        const message = `Depends on ${found.kind.kind} ${found.object.metadata.name} in turn: remove one of the references`;
        if (state) steps.push({ ...this.#stepFor(target), state: 'Cycle' as const, reason: 'Cycle', message });
      } else if (!this.#visited.has(identityOf(target))) steps.push(...ifTroubled(await this.#descend(target, chain)));
    }
    return steps;
  }

  /** An owner's other references may be what is awaited. Its other owned objects are not. */
  async #ascend(found: Found, seen = new Set<string>()): Promise<Step[]> {
    const steps = [];
    for (const reference of ownersOf(found)) {
      const owner = await this.#resolve(reference);
      if (!('object' in owner)) {
        steps.push(owner);
        continue;
      }
      if (seen.has(identityOf(owner))) continue;
      seen.add(identityOf(owner));
      const isNew = !this.#visited.has(identityOf(owner));
      this.#visited.add(identityOf(owner));
      const step = this.#stepFor(owner);
      const beside = isNew ? await this.#followReferences(owner, []) : [];
      const isExplained = beside.flatMap(leavesOf).some((leaf) => !isWait(leaf));
      step.causes = [...beside, ...(isExplained ? [] : await this.#ascend(owner, seen))];
      // An owner's own trouble mostly mirrors that of what it owns.
      if (step.causes.length > 0 || (isNew && step.state === 'Paused')) steps.push(step);
    }
    return steps;
  }

  #stepFor(found: Found): Step {
    const { kind, object } = found;
    const { state, reason, message } = verdictOn(found, this.#session.catalog.conditionsOf(kind)) ?? {};
    const step = {
      kind: kind.kind,
      namespace: object.metadata.namespace,
      name: object.metadata.name,
      state,
      reason,
      message,
      causes: [],
    };
    this.#objects.set(step, found);
    return step;
  }

  /** The object, or the step that says why there is none. */
  async #resolve({ group, kind: kindName, namespace: wanted, name }: Reference): Promise<Found | Step> {
    const kind = this.#session.catalog.find({ group, kind: kindName });
    const namespace = kind?.namespaced === false ? undefined : wanted;
    const absent = (state: 'Missing' | 'Hidden', message: string): Step => ({
      kind: kindName,
      namespace,
      name,
      state,
      reason: state,
      message,
      causes: [],
    });
    if (!kind) return absent('Missing', 'The cluster does not have this kind: install its provider');
    const identity = `${kind.group}/${kind.kind} ${keyOf({ namespace, name })}`;
    const listed = kind.isReported ? (await this.#around(namespace)).byIdentity.get(identity) : undefined;
    try {
      const object = listed?.object ?? (await this.#session.client.find(kind, { namespace, name }));
      return object ? { kind, object } : absent('Missing', 'It does not exist: create it, or correct the reference');
    } catch (error) {
      if (!isForbidden(error)) throw error;
      return absent('Hidden', 'You may not read it');
    }
  }

  #around(namespace: string | undefined): Promise<Neighbourhood> {
    const known = this.#namespaces.get(namespace) ?? this.#list(namespace);
    this.#namespaces.set(namespace, known);
    return known;
  }

  async #list(namespace: string | undefined): Promise<Neighbourhood> {
    const { found, gaps } = await listReported(this.#session, namespace);
    for (const gap of gaps) this.gaps.add(gap);
    // By each owner's UID. One that has no owner yet goes by its Cluster's name.
    const links = found.flatMap((each) => {
      const uids = each.object.metadata.ownerReferences?.map(({ uid }) => uid) ?? [];
      return (uids.length > 0 ? uids : [clusterNameOf(each) ?? '']).map((key) => ({ key, each }));
    });
    const groups = [...Map.groupBy(links, ({ key }) => key)];
    return {
      byIdentity: new Map(found.map((each) => [identityOf(each), each])),
      byOwner: new Map(groups.map(([key, members]) => [key, members.map(({ each }) => each)])),
    };
  }
}

function clusterNameOf({ object }: Found): string | undefined {
  const name = valueAt(object, ['spec', 'clusterName']) ?? object.metadata.labels?.[CLUSTER_NAME_LABEL];
  return typeof name === 'string' ? name : undefined;
}

function ownersOf(found: Found): Reference[] {
  const { namespace, ownerReferences = [] } = found.object.metadata;
  const cluster = clusterNameOf(found);
  if (ownerReferences.length === 0 && cluster)
    return [{ group: Cluster.group, kind: Cluster.kind, namespace, name: cluster }];
  return ownerReferences.map(({ apiVersion, kind, name }) => ({ group: groupOf(apiVersion), kind, namespace, name }));
}

function ifTroubled(step: Step): Step[] {
  return step.state || step.causes.length > 0 ? [step] : [];
}

function leavesOf(step: Step): Step[] {
  return step.causes.length === 0 ? [step] : step.causes.flatMap(leavesOf);
}
