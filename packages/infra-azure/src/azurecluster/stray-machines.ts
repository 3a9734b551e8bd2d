import { list } from '@azure/arm-compute/api/virtualMachines';
import type { Arm } from '../arm/arm.ts';
import { listAll } from '../arm/pages.ts';
import { TimedCache } from '../arm/timed-cache.ts';
import { vmNameOf } from '../vm/names.ts';
import { listed } from '../engine/report.ts';
import { isOfCluster } from '../engine/tags.ts';
import { clusterRefOf, type Services } from '../services.ts';
import type { ClusterScope } from './scope.ts';

/** Finds a cluster's VMs that have no AzureMachine, as after a restore from a backup that is older than they are. */
export class StrayMachines {
  readonly #services: Services;
  readonly #found: TimedCache<string[]>;

  constructor(services: Services) {
    this.#services = services;
    this.#found = new TimedCache(services.manager.clock, services.settings.debounceMs);
  }

  async notes(arm: Arm, { azureCluster, layout, site }: ClusterScope): Promise<string[]> {
    const known = (): Set<string> =>
      new Set(this.#services.membersOf(clusterRefOf(azureCluster)).map((machine) => vmNameOf(machine).toLowerCase()));
    const candidates = await this.#found.obtain(arm, azureCluster.metadata.uid, async () => {
      // A machine that goes while the list is on its way is known before it, and one that comes is known after it.
      const before = known();
      const names = await listAll(list(arm.compute, layout.spec.resourceGroup), (vm) =>
        isOfCluster(vm.tags, site.owner) && !vm.virtualMachineScaleSet ? [vm.name ?? ''] : [],
      );
      return names.filter((name) => !before.has(name.toLowerCase()));
    });
    const now = known();
    const strays = candidates.filter((name) => !now.has(name.toLowerCase()));
    if (strays.length === 0) return [];
    return [`No AzureMachine accounts for the VMs ${listed(strays)}: restore their Machines, or delete them in Azure`];
  }
}
