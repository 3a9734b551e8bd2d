import { keyOf, type Run } from '@pentad/shared-runtime';
import { Machine } from '@pentad/shared-runtime/cluster-api';
import { backoffDelay } from '@pentad/shared-runtime/time';
import { MACHINE_POOL_LABEL } from '../api/names.ts';
import type { AzureMachinePool } from '../api/pool-resources.ts';
import type { Arm } from '../arm/arm.ts';
import { addressOf, sameText, withoutScheme } from '../arm/id.ts';
import type { Pass } from '../engine/pass.ts';
import { nodeOf, type Instance, type Seat } from '../pools/members.ts';
import { FlexibleInstance, ScaleSet, UniformInstance, type SetModel } from '../resources/scale-set.ts';
import { BACKOFF, type Services } from '../services.ts';
import { imageKey, instanceOf, isFlexible, listInstances } from './instances.ts';
import { appliedOf } from './plan.ts';
import { seatsOf } from './seats.ts';

interface Listing {
  /** It holds for as long as the scale set is not read again. */
  set: SetModel;
  at: number;
  instances: Instance[];
  /** The members whose Nodes were ready at the last run. */
  ready: string[];
}

export interface View {
  set: SetModel | undefined;
  seats: Seat[];
}

export interface Look {
  run: Run<AzureMachinePool>;
  pass: Pass;
  arm: Arm;
  id: string;
}

/** Keeps each pool's list of instances, since every change of a Machine brings a run. */
export class Observer {
  readonly #services: Services;
  readonly #listings = new Map<string, Listing>();
  readonly #failures = new Map<string, { count: number; until: number }>();

  constructor(services: Services) {
    this.#services = services;
  }

  /** `liveMachines` asks the API server, for a decision that a cache which lags must not make. */
  async view(look: Look, { liveMachines = false } = {}): Promise<View> {
    const { run, pass, id } = look;
    const { object: pool } = run;
    const set = await pass.live.read(ScaleSet, id);
    const instances = set ? await this.#instances(look, set) : [];
    const members = this.#services.pools.membersOf(pool.metadata);
    const labels = members[0] && { [MACHINE_POOL_LABEL]: members[0].metadata.labels?.[MACHINE_POOL_LABEL] ?? '' };
    const listed = liveMachines
      ? await run.client.list(Machine, { namespace: pool.metadata.namespace, labels: { matchLabels: labels } })
      : [];
    const byName = new Map(listed.map((machine) => [machine.metadata.name, machine]));
    const image = imageKey(set?.virtualMachineProfile?.storageProfile?.imageReference);
    const rollsSize = appliedOf(pool)?.rollsSize === true;
    const seats = seatsOf({
      pool,
      instances,
      members,
      machineOf: (member) => byName.get(member.metadata.name) ?? this.#services.pools.machineOf(member),
      isStale: (instance) => instance.image !== image || (rollsSize && !sameText(instance.size, set?.sku?.name)),
    });
    return { set, seats };
  }

  /** Notes that instances had to be removed because Azure failed to make them. */
  failed({ object, clock }: Run<AzureMachinePool>): void {
    const { count = 0 } = this.#failures.get(keyOf(object.metadata)) ?? {};
    const delayMs = backoffDelay({ ...BACKOFF, baseMs: this.#services.settings.requeueMs }, count);
    this.#failures.set(keyOf(object.metadata), { count: count + 1, until: clock.now() + delayMs });
  }

  recovered({ object }: Run<AzureMachinePool>): void {
    this.#failures.delete(keyOf(object.metadata));
  }

  /** How long the scale set must not grow yet. */
  pauseMs({ object, clock }: Run<AzureMachinePool>): number {
    return Math.max(0, (this.#failures.get(keyOf(object.metadata))?.until ?? 0) - clock.now());
  }

  forget(key: string): void {
    this.#listings.delete(key);
    this.#failures.delete(key);
  }

  async #instances({ run, pass, arm }: Look, set: SetModel): Promise<Instance[]> {
    const key = keyOf(run.object.metadata);
    const members = this.#services.pools.membersOf(run.object.metadata);
    const ready = members
      .filter((member) => nodeOf({ member, machine: this.#services.pools.machineOf(member) }).ready)
      .map(({ metadata }) => metadata.name);
    const last = this.#listings.get(key);
    const stillReady = new Set(ready);
    const isRecent = last?.set === set && run.clock.now() - last.at < this.#services.settings.debounceMs;
    // A Node that turns unready may have been evicted.
    if (isRecent && last.ready.every((name) => stillReady.has(name))) return Object.assign(last, { ready }).instances;

    const instances = await listInstances(arm, set, run.signal);
    // Pages shift while instances are deleted, so one that was there before is asked for by itself.
    const found = new Set(instances.map(({ providerId }) => providerId.toLowerCase()));
    for (const { spec } of members.filter((each) => !found.has(each.spec.providerID.toLowerCase()))) {
      const id = withoutScheme(spec.providerID);
      if (!isInstanceOf(set, id)) continue;
      pass.live.forget(id);
      const model = await pass.live.read(isFlexible(set) ? FlexibleInstance : UniformInstance, id);
      if (model && !found.has(spec.providerID.toLowerCase())) instances.push(instanceOf(model));
      found.add(spec.providerID.toLowerCase());
    }
    this.#listings.set(key, { set, instances, ready, at: run.clock.now() });
    return instances;
  }
}

function isInstanceOf(set: SetModel, id: string): boolean {
  const [own, { subscription, group, parent, name }] = [addressOf(set.id ?? ''), addressOf(id)];
  const holder = isFlexible(set) ? name.replace(/_[^_]*$/, '') : parent;
  return sameText([subscription, group, holder].join(), [own.subscription, own.group, own.name].join());
}
