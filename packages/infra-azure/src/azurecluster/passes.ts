import { isDeleting, type Run } from '@pentad/shared-runtime';
import { defaultCluster } from '../api/cluster-defaults.ts';
import type { AzureCluster } from '../api/resources.ts';
import type { Arm } from '../arm/arm.ts';
import type { Engine } from '../engine/engine.ts';
import type { Ledger } from '../engine/ledger.ts';
import type { Pass } from '../engine/pass.ts';
import type { Services } from '../services.ts';
import { Layout, siteOf } from '../cluster/layout.ts';
import type { ClusterScope } from './scope.ts';
import { NETWORK_KINDS, Takeovers } from '../cluster/service-operator.ts';

/** Opens each pass over a cluster's resources, and before the first takes them from Azure Service Operator. */
export class ClusterPasses {
  readonly #services: Services;
  readonly #engine: Engine;
  readonly #takeovers = new Takeovers(NETWORK_KINDS);

  constructor(services: Services, engine: Engine) {
    this.#services = services;
    this.#engine = engine;
  }

  open(
    run: Run<AzureCluster>,
    arm: Arm,
    work: (tools: { pass: Pass; ledger: Ledger; scope: ClusterScope }) => Promise<void>,
  ): Promise<void> {
    const { object: azureCluster } = run;
    const { gates } = this.#services.settings;
    const owner = this.#services.ownerFor(azureCluster, run.ownership);
    return this.#engine.pass(run, { arm, owner }, async (pass, ledger) => {
      const spec = isDeleting(azureCluster)
        ? this.#services.specOf(azureCluster)
        : defaultCluster(azureCluster.spec, azureCluster.metadata.name, gates);
      const layout = new Layout(spec, arm.subscription);
      await this.#takeovers.ensure(run, { layout, ledger, fromGoProvider: owner.acceptsLegacyTags });
      await work({ pass, ledger, scope: { azureCluster, layout, site: siteOf(layout, owner, ledger) } });
    });
  }

  forget(key: string): void {
    this.#engine.forget(key);
    this.#takeovers.forget(key);
  }
}
