import { isDeleting, type KubeObject, type Run } from '@pentad/shared-runtime';
import { cloneJson } from '@pentad/shared-runtime/data';
import { defaultMachine, defaultRole } from '../api/machine-defaults.ts';
import { CLOUD_PROVIDER_TAG_PREFIX, OWNED } from '../api/names.ts';
import type { AzureCluster, AzureMachine } from '../api/resources.ts';
import { sameText } from '../arm/id.ts';
import { Layout, siteOf } from '../cluster/layout.ts';
import type { Engine } from '../engine/engine.ts';
import type { Ledger } from '../engine/ledger.ts';
import type { Pass } from '../engine/pass.ts';
import type { Owner } from '../engine/tags.ts';
import type { VmModel } from '../resources/virtual-machine.ts';
import { clusterRefOf, type Services } from '../services.ts';
import { dropOthersEntries } from './history.ts';
import { Listings } from './listings.ts';
import { derivedVmName, vmNameOf } from '../vm/names.ts';
import { vmIdOf, type MachineScope } from './plan.ts';

/** Opens each pass over a machine's resources, with its cluster's identity. */
export class MachinePasses {
  readonly #services: Services;
  readonly #engine: Engine;
  readonly #listings: Listings;

  constructor(services: Services, engine: Engine) {
    this.#services = services;
    this.#engine = engine;
    this.#listings = new Listings(services.manager.clock, services.settings.debounceMs);
  }

  async open(
    run: Run<AzureMachine>,
    { azureCluster, member }: { azureCluster: AzureCluster; member: KubeObject },
    work: (tools: { pass: Pass; ledger: Ledger; listings: Listings; scope: MachineScope }) => Promise<void>,
  ): Promise<void> {
    const { arm } = await this.#services.access.grant(azureCluster);
    const owner = this.#ownerFor(run, azureCluster);
    const layout = new Layout(this.#services.specOf(azureCluster), arm.subscription);
    // The spec of an object that is on its way out is not written to.
    const azureMachine = isDeleting(run.object) ? cloneJson(run.object) : run.object;
    const { resourceGroup: group, networkSpec } = layout.spec;
    defaultMachine(azureMachine.spec);
    defaultRole(azureMachine, { subscription: arm.subscription, group, networkGroup: networkSpec.vnet.resourceGroup });
    await this.#engine.pass(run, { arm, owner }, (pass, ledger) => {
      dropOthersEntries(ledger, vmIdOf({ layout, azureMachine }));
      const site = siteOf(layout, owner, ledger);
      site.tags = {
        ...site.tags,
        ...azureMachine.spec.additionalTags,
        [CLOUD_PROVIDER_TAG_PREFIX + owner.cluster]: OWNED,
      };
      const vm = (): VmModel | undefined => pass.live.last(vmIdOf({ layout, azureMachine })) as VmModel | undefined;
      return work({ pass, ledger, listings: this.#listings, scope: { azureMachine, member, arm, layout, site, vm } });
    });
  }

  /** Without a mark, a VM that two machines name goes to the one that it is named after, or to neither. */
  #ownerFor({ object, ownership }: Run<AzureMachine>, azureCluster: AzureCluster): Owner {
    const owner = this.#services.ownerFor(azureCluster, ownership);
    const name = vmNameOf(object);
    if (!ownership.inherited || ownership.adopting || sameText(name, derivedVmName(object))) return owner;
    const hasRival = this.#services
      .membersOf(clusterRefOf(azureCluster))
      .some((other) => other.metadata.uid !== object.metadata.uid && sameText(vmNameOf(other), name));
    return hasRival ? { ...owner, acceptsUnmarked: false, acceptsLegacyTags: false } : owner;
  }
}
