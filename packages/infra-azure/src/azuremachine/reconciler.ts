import {
  beside,
  BLOCK_MOVE_ANNOTATION,
  changed,
  cloneJson,
  hasAnnotation,
  hasFinalizer,
  indexByCluster,
  isDeleting,
  isInfrastructureProvisioned,
  labelledCluster,
  legacyConditions,
  Machine,
  ownerOf,
  pauseReason,
  referenced,
  Stalled,
  Waiting,
  waitingForOwner,
  watch,
  type Cluster,
  type KubeObject,
  type ObjectRef,
  type Reconciler,
  type Run,
  type Watch,
} from '@pentad/shared-runtime';
import { defaultMachine } from '../api/machine-defaults.ts';
import { CLOUD_PROVIDER_TAG_PREFIX, MACHINE_FINALIZER, OWNED, VM_IDENTITIES_READY, VM_RUNNING } from '../api/names.ts';
import { AzureMachine, type AzureCluster } from '../api/resources.ts';
import { Layout } from '../azurecluster/layout.ts';
import { siteOf } from '../azurecluster/scope.ts';
import { BACKOFF, clusterRefOf, type Context } from '../context.ts';
import { annotate } from '../engine/annotations.ts';
import { Engine } from '../engine/engine.ts';
import { startLedger, type Ledger } from '../engine/ledger.ts';
import type { Pass } from '../engine/pass.ts';
import { Extension } from '../resources/extension.ts';
import type { VmModel } from '../resources/virtual-machine.ts';
import { buildMachine, VM_CONDITIONS } from './build.ts';
import { Listings } from './listings.ts';
import { MACHINE_TYPES, vmIdOf, type MachineScope } from './plan.ts';
import { demolish, mayHaveBuilt } from './teardown.ts';

type MachineRun = Run<AzureMachine>;

const STEP_CONDITIONS = [...MACHINE_TYPES, Extension].map(({ condition }) => condition);

export function azureMachineReconciler(context: Context, concurrency: number): Reconciler<AzureMachine> {
  const { manager, lanes, settings } = context;
  const engine = new Engine({ ...settings, clock: manager.clock, lanes });
  const steps = new MachineSteps(context, engine);
  return {
    for: manager.informer(AzureMachine),
    watches: [...watches(context), engine.turns],
    paused: (object) => pauseReason(object, steps.clusterOf(object)),
    whilePaused: ({ object }) => annotate(object, BLOCK_MOVE_ANNOTATION, undefined),
    status: {
      owned: ['Ready', 'Paused', VM_IDENTITIES_READY, ...STEP_CONDITIONS],
      lists: [legacyConditions()],
      observedGeneration: false,
    },
    finalizer: { name: MACHINE_FINALIZER, deferred: true, cleanup: (run) => steps.cleanUp(run) },
    reconcile: (run) => steps.reconcile(run),
    forget: (key) => engine.forget(key),
    concurrency,
    timeoutMs: settings.timeoutMs,
    backoff: BACKOFF,
  };
}

function watches(context: Context): Watch[] {
  const { clusters, machines, azureClusters } = context;
  const machinesOf = indexByCluster(machines);
  const ofMachine = (machine: Machine): ObjectRef[] =>
    referenced(machine, machine.spec.infrastructureRef, AzureMachine);
  const ofCluster = (cluster: ObjectRef): ObjectRef[] => machinesOf(cluster).flatMap(ofMachine);
  const ofAzureCluster = (azureCluster: AzureCluster): ObjectRef[] => ofCluster(clusterRefOf(azureCluster));
  return [
    watch(
      machines,
      ofMachine,
      changed(({ spec }) => [spec.bootstrap.dataSecretName, spec.failureDomain, spec.version]),
    ),
    watch(
      clusters,
      ({ metadata }) => ofCluster(metadata),
      changed((cluster) => [cluster.spec?.paused, isInfrastructureProvisioned(cluster), isDeleting(cluster)]),
    ),
    watch(
      azureClusters,
      ofAzureCluster,
      changed(({ metadata, status }) => [metadata.generation, status?.ready]),
    ),
    ...context.watchCredentials(ofAzureCluster),
  ];
}

class MachineSteps {
  readonly #context: Context;
  readonly #engine: Engine;
  readonly #listings: Listings;

  constructor(context: Context, engine: Engine) {
    this.#context = context;
    this.#engine = engine;
    this.#listings = new Listings(context.manager.clock, context.settings.debounceMs);
  }

  clusterOf(object: AzureMachine): Cluster | undefined {
    const { machines, clusters } = this.#context;
    const machine = ownerOf(object, machines);
    return machine ? clusters.get(beside(machine, machine.spec.clusterName)) : labelledCluster(object, clusters);
  }

  async reconcile(run: MachineRun): Promise<void> {
    const { object } = run;
    const { failureReason, failureMessage } = object.status ?? {};
    if (failureReason || failureMessage) {
      const reason = /^[A-Z][A-Za-z0-9]*$/.test(failureReason ?? '') ? failureReason : undefined;
      throw new Stalled(reason ?? 'Failed', failureMessage || 'The machine has failed, and must be replaced');
    }
    const machine = ownerOf(object, this.#context.machines);
    if (!machine) throw waitingForOwner(object, [Machine]);
    if (!hasAnnotation(object, BLOCK_MOVE_ANNOTATION)) annotate(object, BLOCK_MOVE_ANNOTATION, 'true');
    if (!hasFinalizer(object, MACHINE_FINALIZER)) startLedger(object);
    await run.addFinalizer();
    const azureCluster = this.#awaitPrerequisites(object, machine);
    await this.#pass(run, { azureCluster, member: machine }, ({ pass, scope }) =>
      buildMachine({ context: this.#context, listings: this.#listings, run, pass, scope, machine, azureCluster }),
    );
  }

  async cleanUp(run: MachineRun): Promise<void> {
    const { object } = run;
    run.conditions.set({ type: VM_RUNNING, status: 'False', reason: 'Deleting' });
    try {
      const cluster = this.clusterOf(object);
      const azureCluster = cluster && this.#context.azureClusterOf(cluster);
      if (!cluster || !azureCluster) {
        const message =
          'Cannot delete the VM without its Cluster and AzureCluster, which say where it is: restore them';
        throw new Stalled('ClusterMissing', message);
      }
      const member = ownerOf(object, this.#context.machines) ?? object;
      await this.#pass(run, { azureCluster, member }, (tools) => demolish({ ...tools, run, cluster, azureCluster }));
    } catch (error) {
      if (run.signal.aborted || error instanceof Waiting || mayHaveBuilt(object)) throw error;
      run.log.info({ error }, 'letting go of a machine for which nothing was ever made');
    }
  }

  #awaitPrerequisites({ spec }: AzureMachine, machine: Machine): AzureCluster {
    const { clusterName, bootstrap } = machine.spec;
    const cluster = this.#context.clusters.get(beside(machine, clusterName));
    const azureCluster = cluster && this.#context.azureClusterOf(cluster);
    const options = { conditions: VM_CONDITIONS };
    // After a move the statuses are empty for a while, which is no reason for a running machine to wait.
    if (!azureCluster || !(spec.providerID || (isInfrastructureProvisioned(cluster) && azureCluster.status?.ready))) {
      const message = `Waiting for the AzureCluster of Cluster ${clusterName} to be ready`;
      throw new Waiting('WaitingForClusterInfrastructure', message, options);
    }
    if (!spec.providerID && !bootstrap.dataSecretName) {
      const message = `Waiting for Machine ${machine.metadata.name} to get its bootstrap data`;
      throw new Waiting('WaitingForBootstrapData', message, options);
    }
    return azureCluster;
  }

  async #pass(
    run: MachineRun,
    { azureCluster, member }: { azureCluster: AzureCluster; member: KubeObject },
    work: (tools: { pass: Pass; ledger: Ledger; scope: MachineScope }) => Promise<void>,
  ): Promise<void> {
    const { access, settings } = this.#context;
    const { arm } = await access.grant(azureCluster);
    const owner = this.#context.ownerFor(azureCluster);
    const layout = new Layout(this.#context.specOf(azureCluster), arm.subscription, settings.gates);
    // The spec of an object that is on its way out is not written to.
    const azureMachine = isDeleting(run.object) ? cloneJson(run.object) : run.object;
    defaultMachine(azureMachine.spec, arm.subscription);
    await this.#engine.pass(run, { arm, owner }, (pass, ledger) => {
      const site = siteOf(layout, owner, ledger);
      site.tags = {
        ...site.tags,
        ...azureMachine.spec.additionalTags,
        [CLOUD_PROVIDER_TAG_PREFIX + owner.cluster]: OWNED,
      };
      const vm = (): VmModel | undefined => pass.live.last(vmIdOf({ layout, azureMachine })) as VmModel | undefined;
      return work({ pass, ledger, scope: { azureMachine, member, arm, layout, site, vm } });
    });
  }
}
