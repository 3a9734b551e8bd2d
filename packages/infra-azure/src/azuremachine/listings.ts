import { list as listVms } from '@azure/arm-compute/api/virtualMachines';
import { list as listNics } from '@azure/arm-network/api/networkInterfaces';
import type { Clock } from '@pentad/shared-runtime/time';
import type { Arm } from '../arm/arm.ts';
import { listStart } from '../arm/pages.ts';
import { TimedCache } from '../arm/timed-cache.ts';
import type { LiveResources } from '../engine/live-resources.ts';
import type { Model } from '../engine/resource.ts';

/** One list of a group's VMs and one of its interfaces, for all the machines that a resync brings at once. */
export class Listings {
  readonly #cache: TimedCache<Map<string, Model>>;

  constructor(clock: Clock, lifetimeMs: number) {
    this.#cache = new TimedCache(clock, lifetimeMs);
  }

  /** A list may be out of date or cut short, so what it lacks is still read by itself. */
  async recall(live: LiveResources, from: { arm: Arm; group: string }, ids: readonly string[]): Promise<void> {
    const unknown = ids.filter((id) => !live.hasSeen(id));
    if (unknown.length === 0) return;
    const listed = await this.#cache.obtain(from.arm, from.group, () => load(from.arm, from.group));
    for (const id of unknown) {
      const model = listed.get(id.toLowerCase());
      if (model) live.remember(id, model);
    }
  }
}

async function load(arm: Arm, group: string): Promise<Map<string, Model>> {
  const lists = await Promise.all([
    listStart<Model>(listVms(arm.compute, group)),
    listStart<Model>(listNics(arm.network, group)),
  ]);
  return new Map(lists.flat().map((model) => [model.id?.toLowerCase() ?? '', model]));
}
