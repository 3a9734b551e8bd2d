import {
  annotationsChanged,
  anyOf,
  beside,
  changed,
  CustomResourceDefinition,
  edit,
  generationChanged,
  isDeleting,
  isKindNotServed,
  markOf,
  pauseReason,
  resourceName,
  Secret,
  secretText,
  Stalled,
  Waiting,
  watch,
  type Client,
  type Informer,
  type KubeObject,
  type ObjectRef,
  type Reconciler,
  type Requeue,
  type Run,
} from '@pentad/shared-runtime';
import {
  Cluster,
  CLUSTER_NAME_LABEL,
  indexByCluster,
  kubeconfigSecretName,
  labelledCluster,
  ownerOf,
  referenced,
  waitingForOwner,
} from '@pentad/shared-runtime/cluster-api';
import {
  isJsonObject,
  isList,
  setValueAt,
  sortedBy,
  textAt,
  valueAt,
  type JsonObject,
} from '@pentad/shared-runtime/data';
import { withToken, writeSecret } from '../aks/kubeconfig.ts';
import { INITIALIZED, mirrorReady } from '../aks/status.ts';
import { MARK_TAG } from '../api/names.ts';
import {
  AzureASOManagedCluster,
  AzureASOManagedControlPlane,
  AzureASOManagedMachinePool,
} from '../api/operator-resources.ts';
import { bareVersion } from '../api/versions.ts';
import { OperatorCluster } from '../cluster/service-operator.ts';
import type { Services } from '../services.ts';
import { Applier } from './applier.ts';
import { deleteResources, embedding, EMBEDDING_CONTROL_PLANE_FINALIZER, requireKind } from './common.ts';
import { operatorLogin } from './login.ts';
import { fill, fillAgentPool, manifestsOf, requireManifest, type Manifest } from './manifests.ts';

type ControlPlaneRun = Run<AzureASOManagedControlPlane>;

interface Tools {
  services: Services;
  applier: Applier;
  poolsOf: (cluster: ObjectRef) => AzureASOManagedMachinePool[];
}

const SECRETS = ['spec', 'operatorSpec', 'secrets'];

export function operatorControlPlaneReconciler(
  services: Services,
  concurrency: number,
): Reconciler<AzureASOManagedControlPlane> {
  const { manager, clusters, access } = services;
  const applier = new Applier(services, AzureASOManagedControlPlane);
  const [controlPlanes, pools] = [
    manager.informer(AzureASOManagedControlPlane),
    manager.informer(AzureASOManagedMachinePool),
  ];
  const tools = { services, applier, poolsOf: indexByCluster(pools) };
  const ofCluster = (cluster: Cluster | undefined): ObjectRef[] =>
    cluster ? referenced(cluster, cluster.spec?.controlPlaneRef, AzureASOManagedControlPlane) : [];
  const readersOf = controlPlanes.index('kubeconfig', (each) =>
    (each.spec.resources ?? []).flatMap((manifest) =>
      sourceOf(manifest) ? [`${each.metadata.namespace ?? ''}/${sourceOf(manifest)?.name ?? ''}`] : [],
    ),
  );
  const gist = changed<KubeObject>((each) => [
    each.metadata.generation,
    each.metadata.labels,
    each.metadata.ownerReferences,
    markOf(each),
  ]);
  return {
    ...embedding(applier, concurrency),
    for: controlPlanes,
    watches: [
      ...applier.watches,
      watch(
        clusters,
        ofCluster,
        changed(({ spec }) => [spec?.paused, spec?.clusterNetwork, spec?.infrastructureRef]),
      ),
      watch(access.identities, () => controlPlanes.list(), anyOf(generationChanged, annotationsChanged)),
      ...[pools, services.pools.machinePools].map((informer: Informer) =>
        watch(informer, (each) => ofCluster(labelledCluster(each, clusters)), gist),
      ),
      watch(manager.secrets().informer, (secret) => [
        ...readersOf(`${secret.metadata.namespace ?? ''}/${secret.metadata.name}`),
        ...ofCluster(
          secret.metadata.name.endsWith('-kubeconfig')
            ? clusters.get(beside(secret, secret.metadata.name.replace(/-kubeconfig$/, '')))
            : undefined,
        ),
      ]),
    ],
    paused: (object) => pauseReason(object, ownerOf(object, clusters)),
    finalizer: {
      name: EMBEDDING_CONTROL_PLANE_FINALIZER,
      deferred: true,
      cleanup: (run) => deleteResources(run, applier),
    },
    reconcile: (run) => reconcile(run, tools),
    summarize: mirrorReady,
  };
}

/** The Secret into which the operator is asked to write a kubeconfig. */
function sourceOf(manifest: JsonObject): { name: string; key: string } | undefined {
  const source =
    valueAt(manifest, [...SECRETS, 'adminCredentials']) ?? valueAt(manifest, [...SECRETS, 'userCredentials']);
  return isJsonObject(source) ? { name: String(source.name), key: String(source.key) } : undefined;
}

async function reconcile(run: ControlPlaneRun, tools: Tools): Promise<Requeue | undefined> {
  const { object, client } = run;
  const status = (object.status = {
    ...object.status,
    ...(object.status?.initialized && INITIALIZED),
    externalManagedControlPlane: true,
  });
  const cluster = ownerOf(object, tools.services.clusters);
  if (!cluster) throw waitingForOwner(object, [Cluster]);
  requireKind(cluster, cluster.spec?.infrastructureRef, AzureASOManagedCluster);
  await run.addFinalizer();
  const manifests = manifestsOf(object);
  const manifest = requireManifest(manifests, OperatorCluster);
  const before = await findLive(client, object, manifest);
  await fillCluster(run, { manifest, cluster, live: before }, tools);
  // The token must outlast an upgrade, during which the ManagedCluster is not ready.
  const renewal =
    before && status.initialized ? await writeKubeconfig(run, { manifest, cluster, live: before }, tools) : undefined;
  const stored = await tools.applier.converge(run, manifests).catch((error: unknown) => {
    if (!renewal || !(error instanceof Waiting)) throw error;
    throw new Waiting(error.reason, error.message, { severity: error.severity, retryAfterMs: renewal.requeueAfterMs });
  });
  const live = stored.get(manifest) ?? object;
  const [host, version] = [
    textAt(live, 'status.privateFQDN') ?? textAt(live, 'status.fqdn'),
    textAt(live, 'status.currentKubernetesVersion'),
  ];
  Object.assign(status, {
    controlPlaneEndpoint: host && { host, port: 443 },
    version: version && `v${bareVersion(version)}`,
  });
  const requeue = await writeKubeconfig(run, { manifest, cluster, live }, tools);
  Object.assign(status, INITIALIZED);
  return requeue;
}

async function findLive(client: Client, holder: KubeObject, manifest: Manifest): Promise<KubeObject | undefined> {
  try {
    return await client.find(await client.discover(manifest), beside(holder, manifest.metadata.name));
  } catch (error) {
    if (!isKindNotServed(error)) throw error;
    return undefined;
  }
}

interface Subject {
  manifest: Manifest;
  cluster: Cluster;
  live: KubeObject | undefined;
}

async function fillCluster(
  { object, client }: ControlPlaneRun,
  { manifest, cluster, live }: Subject,
  { services, poolsOf }: Tools,
): Promise<void> {
  const { pods, services: serviceRanges } = cluster.spec?.clusterNetwork ?? {};
  const from = "the Cluster's clusterNetwork";
  const { version } = object.spec;
  fill(manifest, 'spec.kubernetesVersion', { value: version ? bareVersion(version) : undefined, from: 'spec.version' });
  fill(manifest, 'spec.networkProfile.serviceCidr', { value: serviceRanges?.cidrBlocks?.[0], from });
  fill(manifest, 'spec.networkProfile.podCidr', { value: pods?.cidrBlocks?.[0], from });
  if (!sourceOf(manifest))
    setValueAt(manifest, [...SECRETS, 'adminCredentials'], {
      name: kubeconfigSecretName(cluster.metadata.name),
      key: 'value',
    });
  if (valueAt(manifest, ['spec', 'agentPoolProfiles']))
    throw new Stalled('InvalidSpec', 'agentPoolProfiles follow from the MachinePools: remove them');
  const built = valueAt(live, ['status', 'agentPoolProfiles']);
  if (isList(built) && built.length > 0) return;

  const pools = sortedBy(
    poolsOf(cluster.metadata).filter((each) => !isDeleting(each)),
    ({ metadata }) => metadata.name,
  );
  if (pools.length === 0)
    throw new Waiting('WaitingForMachinePools', 'Waiting for a MachinePool with an AzureASOManagedMachinePool');
  const profiles = pools.map((pool) => {
    const owner = ownerOf(pool, services.pools.machinePools);
    if (!owner)
      throw new Waiting(
        'WaitingForMachinePools',
        `Waiting for a MachinePool to own AzureASOManagedMachinePool ${pool.metadata.name}`,
      );
    const [agentPool, mark] = [fillAgentPool(manifestsOf(pool), owner, false), markOf(pool)];
    if (!mark)
      throw new Waiting(
        'WaitingForMachinePools',
        `Waiting for AzureASOManagedMachinePool ${pool.metadata.name} to be reconciled`,
      );
    // The proof, for the pool's object, that it is not someone's own.
    setValueAt(agentPool, ['spec', 'tags', MARK_TAG], mark);
    const { metadata, spec: { owner: parent, operatorSpec, azureName, ...spec } = {} } = agentPool;
    return { ...spec, name: azureName ?? metadata.name };
  });
  const crd = await client.find(CustomResourceDefinition, { name: resourceName(OperatorCluster) });
  const served = crd?.spec.versions.find(({ name }) => manifest.apiVersion.endsWith(`/${name}`));
  const schema = valueAt(served, 'schema.openAPIV3Schema.properties.spec.properties.agentPoolProfiles'.split('.'));
  setValueAt(manifest, ['spec', 'agentPoolProfiles'], withKnownFields(profiles, schema));
}

/** A pool may be written in another version of the operator's API than its cluster. */
function withKnownFields(value: unknown, schema: unknown): unknown {
  if (isList(value)) return value.map((item) => withKnownFields(item, valueAt(schema, ['items'])));
  const fields = valueAt(schema, ['properties']);
  if (!isJsonObject(value) || !isJsonObject(fields)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, inner]) =>
      name in fields ? [[name, withKnownFields(inner, fields[name])]] : [],
    ),
  );
}

async function writeKubeconfig(
  run: ControlPlaneRun,
  { manifest, cluster, live }: Subject,
  { services: { manager, access } }: Tools,
): Promise<Requeue | undefined> {
  const { object, client } = run;
  const clusterName = cluster.metadata.name;
  const name = kubeconfigSecretName(clusterName);
  const source = sourceOf(manifest) ?? { name, key: 'value' };
  const usesToken =
    valueAt(manifest, ['spec', 'disableLocalAccounts']) === true &&
    valueAt(manifest, ['spec', 'aadProfile', 'managed']) === true;
  if (usesToken && source.name === name)
    throw new Stalled(
      'InvalidSpec',
      `Without local accounts, ask for operatorSpec.secrets.userCredentials in another Secret than ${name}`,
    );
  const secret = await manager.secrets().find(beside(object, source.name));
  const kubeconfig = secret && secretText(secret, source.key);
  if (!secret || !kubeconfig)
    throw new Waiting('WaitingForResources', `Waiting for Azure Service Operator to write the Secret ${source.name}`);
  if (source.name === name) {
    // It stays the operator's, but Cluster API sees only Secrets with this label.
    await edit(client, { kind: Secret, object: secret }, (copy) => {
      (copy.metadata.labels ??= {})[CLUSTER_NAME_LABEL] = clusterName;
      (copy.data ??= {}).value = Buffer.from(kubeconfig).toString('base64');
    });
    return undefined;
  }
  // A token is new each time, which is no change to announce.
  if (usesToken && run.announce) return undefined;
  const credential =
    usesToken && live && (await access.credentialOf(await operatorLogin(live, { client, access, env: manager.env })));
  const renewed = credential ? await withToken(kubeconfig, credential, run.clock.date()) : undefined;
  await writeSecret(run, manager, { name, clusterName, values: { value: renewed?.text ?? kubeconfig } });
  return renewed && { requeueAfterMs: renewed.renewInMs };
}
