import {
  listClusterAdminCredentials,
  listClusterUserCredentials,
} from '@azure/arm-containerservice/api/managedClusters';
import {
  beside,
  changed,
  ConfigMap,
  controllerOf,
  controllerReference,
  describeError,
  edit,
  keyOf,
  onlyCreatesAndDeletes,
  pauseReason,
  Secret,
  secretText,
  step,
  toController,
  watch,
  type KubeObject,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import {
  CLUSTER_NAME_LABEL,
  kubeconfigSecretName,
  ownerOf,
  type WorkloadClients,
} from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import {
  authorityIn,
  isForCluster,
  takeControl,
  withToken,
  writeSecret,
  type ClusterSecret,
} from '../aks/kubeconfig.ts';
import { AzureManagedControlPlane } from '../api/aks-resources.ts';
import { apiVersionOf } from '../arm/api-versions.ts';
import type { Arm } from '../arm/arm.ts';
import { addressOf } from '../arm/id.ts';
import { requireTokenShared } from '../identity/consent.ts';
import { textOf, type WireModel } from '../resources/managed-cluster.ts';
import { BACKOFF, clusterNameOf, clusterRefOf, type Services } from '../services.ts';

type ControlPlaneRun = Run<AzureManagedControlPlane>;

interface Fetched {
  admin: string | undefined;
  user: string | undefined;
}

const CLUSTER_INFO_TIMEOUT_MS = 5000;

export const usesToken = ({ spec }: AzureManagedControlPlane): boolean =>
  Boolean(spec.aadProfile?.managed && spec.disableLocalAccounts);

function namesOf(clusterName: string): Record<'main' | 'user' | 'authority' | 'issuer', string> {
  const main = kubeconfigSecretName(clusterName);
  return {
    main,
    user: `${main}-user`,
    authority: `${clusterName}-ca`,
    issuer: `${clusterName}-aso-oidc-issuer-profile`,
  };
}

/** Keeps a cluster's kubeconfigs, its authority and its issuer in the management cluster. */
export class Credentials {
  readonly #services: Services;
  readonly #workloads: WorkloadClients;
  /** They are fetched again whenever the cluster has been read again. */
  readonly #fetched = new WeakMap<WireModel, Fetched>();

  constructor(services: Services) {
    this.#services = services;
    this.#workloads = services.manager.workloadClients();
  }

  async write(run: ControlPlaneRun, { arm, id, live }: { arm: Arm; id: string; live: WireModel }): Promise<void> {
    const { object } = run;
    const known = this.#fetched.get(live);
    const { admin, user } = known ?? (await fetchKubeconfigs(run, arm, id));
    this.#fetched.set(live, { admin, user });
    const clusterName = clusterNameOf(object);
    if (admin === undefined)
      requireTokenShared((await this.#services.access.grant(object)).identity, object.metadata.namespace);
    const main = admin ?? (await withToken(user ?? '', arm.credential, run.clock.date())).text;
    const names = namesOf(clusterName);
    const secrets: Record<string, ClusterSecret['values']> = {
      [names.main]: { value: main },
      ...(user && { [names.user]: { value: user } }),
      // Bootstrap providers want both keys, and AKS keeps the real one.
      [names.authority]: { 'tls.crt': authorityIn(main), 'tls.key': 'unavailable' },
    };
    for (const [each, values] of Object.entries(secrets))
      await writeSecret(run, this.#services.manager, { name: each, clusterName, values });
    if (known) return;
    await writeIssuer(run, textOf(live, 'properties.oidcIssuerProfile.issuerURL'));
    if (this.#services.pools.scaleSetsOf(clusterRefOf(object)).length > 0) await this.#writeClusterInfo(run, main);
  }

  /** Announces those that are missing. It asks Azure for no credential. */
  async preview({ object, client, announce }: ControlPlaneRun): Promise<void> {
    const { aadProfile, oidcIssuerProfile } = object.spec;
    const { main, user, authority, issuer } = namesOf(clusterNameOf(object));
    const wanted = [
      ...[main, authority, ...(aadProfile?.managed ? [user] : [])].map((name) => ({ kind: Secret, name })),
      ...(oidcIssuerProfile?.enabled ? [{ kind: ConfigMap, name: issuer }] : []),
    ];
    for (const { kind, name } of wanted) {
      const ref = beside(object, name);
      if (!(await client.find<KubeObject>(kind, ref)))
        announce?.({ action: 'create', target: `${kind.kind} ${keyOf(ref)}` });
    }
  }

  /** kubeadm joins through it. The API server may be out of reach from here, which must hold up nothing. */
  async #writeClusterInfo(run: ControlPlaneRun, kubeconfig: string): Promise<void> {
    const { object, signal } = run;
    const { host = '', port = 443 } = object.spec.controlPlaneEndpoint ?? {};
    const cluster = {
      server: `https://${host}:${port}`,
      'certificate-authority-data': authorityIn(kubeconfig).toString('base64'),
    };
    const data = {
      kubeconfig: formatYamlDocuments([{ apiVersion: 'v1', kind: 'Config', clusters: [{ name: '', cluster }] }]),
    };
    try {
      const client = (await this.#workloads.get(clusterRefOf(object), signal)).with({
        timeoutMs: CLUSTER_INFO_TIMEOUT_MS,
      });
      const metadata = { namespace: 'kube-public', name: 'cluster-info' };
      if ((await client.find(ConfigMap, metadata))?.data?.kubeconfig !== data.kubeconfig)
        await client.apply(ConfigMap, { metadata, data });
    } catch (error) {
      run.event({
        type: 'Warning',
        reason: 'ClusterInfoNotWritten',
        message: `kubeadm cannot join until kube-public/cluster-info is written: ${describeError(error)}`,
      });
    }
  }
}

async function fetchKubeconfigs(
  { object, signal: abortSignal }: ControlPlaneRun,
  arm: Arm,
  id: string,
): Promise<Fetched> {
  const { group, name } = addressOf(id);
  const fetch = async (list: typeof listClusterAdminCredentials): Promise<string> => {
    const { kubeconfigs } = await list({ ...arm.aks, apiVersion: apiVersionOf(id) }, group, name, { abortSignal });
    const value = kubeconfigs?.[0]?.value;
    if (!value) throw new Error('AKS has returned no kubeconfig');
    return Buffer.from(value).toString();
  };
  return {
    admin: usesToken(object) ? undefined : await fetch(listClusterAdminCredentials),
    user: object.spec.aadProfile?.managed ? await fetch(listClusterUserCredentials) : undefined,
  };
}

/** Under the name that Azure Service Operator gave it, since users' manifests read it. */
async function writeIssuer({ object, client }: ControlPlaneRun, url: string | undefined): Promise<void> {
  if (!url) return;
  const clusterName = clusterNameOf(object);
  const ref = beside(object, namesOf(clusterName).issuer);
  const data = { 'oidc-issuer-profile-url': url };
  const existing = await client.find(ConfigMap, ref);
  if (!existing) {
    await client.create(ConfigMap, {
      metadata: {
        ...ref,
        labels: { [CLUSTER_NAME_LABEL]: clusterName },
        ownerReferences: [controllerReference(object)],
      },
      data,
    });
    return;
  }
  const isOperators = (controllerOf(existing) ?? existing.metadata.ownerReferences?.[0])?.kind === 'ManagedCluster';
  await edit(client, { kind: ConfigMap, object: existing }, (copy) => {
    if (isOperators || isForCluster(existing, object, clusterName)) takeControl(copy, object, clusterName);
    Object.assign((copy.data ??= {}), data);
  });
}

/** Renews the token in a kubeconfig. It needs nothing but the login service, so it goes on whatever else fails. */
export function tokenReconciler(services: Services): Reconciler<AzureManagedControlPlane> {
  const { manager, clusters, controlPlanes, access } = services;
  return {
    for: controlPlanes,
    name: 'azuremanagedcontrolplanetoken',
    when: changed(({ spec, metadata }) => [spec.aadProfile, spec.disableLocalAccounts, metadata.labels]),
    watches: [
      watch(manager.secrets().informer, toController(AzureManagedControlPlane), onlyCreatesAndDeletes),
      ...services.watchCredentialsOf(controlPlanes, (each) => [each]),
    ],
    ignore: (object) => !usesToken(object),
    async reconcile(run) {
      const { object } = run;
      if (pauseReason(object, ownerOf(object, clusters))) return { requeueAfterMs: services.settings.requeueMs };
      const clusterName = clusterNameOf(object);
      const ref = beside(object, kubeconfigSecretName(clusterName));
      const secret = await manager.secrets().find(ref);
      // A Secret that was not written for a cluster of ours gets no token.
      if (!secret || controllerOf(secret)?.uid !== object.metadata.uid || !object.status?.initialized)
        return { requeueAfterMs: services.settings.requeueMs };
      const { arm, identity } = await access.grant(object);
      requireTokenShared(identity, object.metadata.namespace);
      const { text, renewInMs } = await step({ reason: 'TokenNotRenewed' }, () =>
        withToken(secretText(secret, 'value') ?? '', arm.credential, run.clock.date()),
      );
      await writeSecret(run, manager, { name: ref.name, clusterName, values: { value: text } });
      return { requeueAfterMs: renewInMs };
    },
    backoff: BACKOFF,
  };
}
