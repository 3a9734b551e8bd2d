import {
  BLOCK_MOVE_ANNOTATION,
  changed,
  Cluster,
  hasAnnotation,
  hasFinalizer,
  isDeleting,
  keyOf,
  legacyConditions,
  MANAGED_BY_ANNOTATION,
  ownerOf,
  pauseReason,
  ReconcileError,
  referenced,
  Waiting,
  waitingForOwner,
  watch,
  type KubeObject,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { defaultCluster } from '../api/cluster-defaults.ts';
import { showsOwnership } from '../api/cluster-validation.ts';
import { CLUSTER_FINALIZER, LEDGER_ANNOTATION, NAMESPACED_TAGS_ANNOTATION, NETWORK_READY } from '../api/names.ts';
import { AzureCluster } from '../api/resources.ts';
import type { Arm } from '../arm/arm.ts';
import { BACKOFF, clusterNameOf, type Context } from '../context.ts';
import { annotate } from '../engine/annotations.ts';
import { Engine } from '../engine/engine.ts';
import type { Ledger } from '../engine/ledger.ts';
import type { Pass } from '../engine/pass.ts';
import { identityRefOf } from '../identity/access.ts';
import { finalizersOf, setIdentityHeld } from '../identity/finalizer.ts';
import { buildCluster } from './build.ts';
import { failureDomainsOf, nameApiAddress, openControlPlane } from './derived.ts';
import { Layout } from './layout.ts';
import { CLUSTER_TYPES } from './plan.ts';
import { apiPortOf, siteOf, survey, type ClusterScope } from './scope.ts';
import { releaseOperatorObjects, takeOver } from './service-operator.ts';
import { demolish, mayHaveBuilt } from './teardown.ts';

type ClusterRun = Run<AzureCluster>;

const CONDITIONS = ['Ready', 'Paused', NETWORK_READY, ...CLUSTER_TYPES.map(({ condition }) => condition)];

export function azureClusterReconciler(context: Context, concurrency: number): Reconciler<AzureCluster> {
  const { manager, clusters, lanes, settings } = context;
  const engine = new Engine({ ...settings, clock: manager.clock, lanes });
  const steps = new ClusterSteps(context, engine);
  return {
    for: context.azureClusters,
    watches: [
      watch(
        clusters,
        (cluster) => referenced(cluster, cluster.spec?.infrastructureRef, AzureCluster),
        changed((cluster) => [cluster.spec?.paused, apiPortOf(cluster), isDeleting(cluster)]),
      ),
      ...context.watchCredentials((azureCluster) => [azureCluster]),
      engine.turns,
    ],
    ignore: (object) => hasAnnotation(object, MANAGED_BY_ANNOTATION),
    paused: (object) => pauseReason(object, ownerOf(object, clusters)),
    whilePaused: ({ object }) => annotate(object, BLOCK_MOVE_ANNOTATION, undefined),
    status: { owned: CONDITIONS, lists: [legacyConditions()], observedGeneration: false },
    finalizer: { name: CLUSTER_FINALIZER, deferred: true, cleanup: (run) => steps.cleanUp(run) },
    reconcile: (run) => steps.reconcile(run),
    forget: (key) => steps.forget(key),
    concurrency,
    timeoutMs: settings.timeoutMs,
    backoff: BACKOFF,
  };
}

class ClusterSteps {
  readonly #context: Context;
  readonly #engine: Engine;
  /** The clusters whose Azure Service Operator objects this process has seen to. */
  readonly #takenOver = new Set<string>();

  constructor(context: Context, engine: Engine) {
    this.#context = context;
    this.#engine = engine;
  }

  async reconcile(run: ClusterRun): Promise<void> {
    const cluster = ownerOf(run.object, this.#context.clusters);
    if (!cluster) throw waitingForOwner(run.object, [Cluster]);
    const arm = await this.#signIn(run);
    await this.#pass(run, arm, async ({ pass, ledger, scope }) => {
      const { spec } = scope.layout;
      const zones = spec.extendedLocation ? [] : (await this.#context.region(arm, spec.location)).zones;
      (run.object.status ??= {}).failureDomains = failureDomainsOf(spec, zones);
      const apiPort = apiPortOf(cluster);
      nameApiAddress(scope.layout, cluster.metadata.name, arm.cloud);
      openControlPlane(spec, apiPort);
      await buildCluster({ run, pass, ledger, blueprint: await survey(pass, scope, { apiPort, zones }) });
    });
  }

  async cleanUp(run: ClusterRun): Promise<void> {
    const { access, clusters } = this.#context;
    const cluster = ownerOf(run.object, clusters);
    try {
      const { arm } = await access.grant(run.object);
      await this.#pass(run, arm, async ({ pass, ledger, scope }) => {
        const blueprint = await survey(pass, scope, { apiPort: apiPortOf(cluster), zones: [] });
        await demolish(run, { arm, pass, ledger, blueprint }, cluster !== undefined && isDeleting(cluster));
      });
    } catch (error) {
      // A cluster that never got into Azure, as with a wrong subscription, has nothing there to wait for.
      if (run.signal.aborted || error instanceof Waiting || mayHaveBuilt(run.object)) throw error;
      run.log.info({ error }, 'letting go of a cluster for which nothing was ever made');
    }
    await releaseOperatorObjects(run);
    const identity = await access.findIdentity(run.object);
    if (identity) await setIdentityHeld(run.client, { identity, by: run.object }, false);
  }

  forget(key: string): void {
    this.#engine.forget(key);
    this.#takenOver.delete(key);
  }

  /** Checks the identity, and only then takes hold of the object and of the identity. */
  async #signIn(run: ClusterRun): Promise<Arm> {
    const { object, conditions } = run;
    const { arm, identity } = await this.#context.access.grant(object).catch((error: unknown) => {
      if (error instanceof ReconcileError) {
        const { reason, message } = error;
        conditions.set({ type: NETWORK_READY, status: 'False', reason, message, severity: 'Error' });
      }
      throw error;
    });
    if (!conditions.isTrue(NETWORK_READY) && conditions.get(NETWORK_READY)?.severity === 'Error') {
      conditions.remove(NETWORK_READY);
    }
    if (isUntouched(object)) annotate(object, NAMESPACED_TAGS_ANNOTATION, 'true');
    if (!hasAnnotation(object, BLOCK_MOVE_ANNOTATION)) annotate(object, BLOCK_MOVE_ANNOTATION, 'true');
    await run.addFinalizer();
    await setIdentityHeld(run.client, { identity, by: object }, true);
    await releaseFormerIdentities(run, this.#context);
    return arm;
  }

  #pass(
    run: ClusterRun,
    arm: Arm,
    work: (tools: { pass: Pass; ledger: Ledger; scope: ClusterScope }) => Promise<void>,
  ): Promise<void> {
    const { object: azureCluster } = run;
    const { gates } = this.#context.settings;
    const owner = this.#context.ownerFor(azureCluster);
    return this.#engine.pass(run, { arm, owner }, async (pass, ledger) => {
      const spec = isDeleting(azureCluster)
        ? this.#context.specOf(azureCluster)
        : defaultCluster(azureCluster.spec, azureCluster.metadata.name, gates);
      const layout = new Layout(spec, arm.subscription, gates);
      if (!this.#takenOver.has(keyOf(azureCluster.metadata))) {
        await takeOver(run, { layout, ledger, heir: owner.heir });
        await run.flush();
        this.#takenOver.add(keyOf(azureCluster.metadata));
      }
      await work({ pass, ledger, scope: { azureCluster, layout, site: siteOf(layout, owner, ledger) } });
    });
  }
}

/** Lets go of the identities that `identityRef` named before. */
async function releaseFormerIdentities(
  { object, client }: ClusterRun,
  { access, azureClusters }: Context,
): Promise<void> {
  const { current } = finalizersOf(object);
  const isUser = (cluster: AzureCluster, { metadata }: KubeObject): boolean =>
    keyOf(identityRefOf(cluster)) === keyOf(metadata);
  for (const identity of access.identities.list()) {
    if (!hasFinalizer(identity, current) || isUser(object, identity)) continue;
    // The clusters a-b/c and a/b-c have the same finalizer.
    const shared = azureClusters
      .list()
      .some((other) => isUser(other, identity) && finalizersOf(other).current === current);
    if (!shared) await setIdentityHeld(client, { identity, by: object }, false);
  }
}

/** No provider has worked on it: neither here, nor where it was moved or restored from. */
function isUntouched(object: AzureCluster): boolean {
  return (
    !hasFinalizer(object, CLUSTER_FINALIZER) &&
    !hasAnnotation(object, LEDGER_ANNOTATION) &&
    !showsOwnership(object.spec.networkSpec?.vnet?.tags, clusterNameOf(object))
  );
}
