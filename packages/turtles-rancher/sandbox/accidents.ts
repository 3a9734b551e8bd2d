import type { AccidentPlan, Site, Subject } from '@pentad/accidents';
import { createHeld } from '@pentad/sandbox';
import { ConfigMap, defineKind, findCondition, Secret, type ObjectRef } from '@pentad/shared-runtime';
import { Cluster, kubeconfigSecretName } from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments, valueAt } from '@pentad/shared-runtime/data';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { AUTO_IMPORT_LABEL, DESCRIPTION_ANNOTATION, PROVIDER_LABEL, REGISTERED } from '../src/api/names.ts';
import { ClusterRole } from '../src/render/kinds.ts';
import { createCluster } from './fleet.ts';
import { applyCore, applyProvider } from './providers.ts';
import { HostedControlPlane, type RancherServices } from './setup.ts';

const STOPS = ['OwnedElsewhere', 'OwnershipUnconfirmed', 'MoreThanOneExists', 'ConfigSecretMissing'];
/** Only the inventory knows of an object of this kind. */
const PriorityClass = defineKind({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  plural: 'priorityclasses',
  namespaced: false,
});

const refOf = ({ namespace, name }: Site): ObjectRef => ({ namespace, name });

const imported: Subject<RancherServices> = {
  kind: Cluster,
  variant: 'in Rancher',
  create: (site) => createCluster(site.sandbox, refOf(site), { [AUTO_IMPORT_LABEL]: 'true' }),
  async copy(site, copy) {
    await site.sandbox.client.create(HostedControlPlane, { metadata: refOf(site) });
    const controlPlaneRef = { ...(copy as Cluster).spec?.controlPlaneRef, name: site.name };
    await createHeld(site.sandbox.client, Cluster, { ...copy, spec: { controlPlaneRef } } as Cluster);
  },
  change: (site) =>
    site.sandbox.client.patch(Cluster, site, { metadata: { annotations: { [DESCRIPTION_ANNOTATION]: 'changed' } } }),
  async outside(site) {
    const records = await site.services.rancher.recordsOf(site);
    return records.map((record) => `${record.metadata.uid} ${String(valueAt(record, ['spec', 'description']))}`);
  },
  refersTo: ({ namespace, name }) => [{ kind: Secret, ref: { namespace, name: kubeconfigSecretName(name) } }],
  async stateOf(site) {
    const { client } = site.sandbox;
    const { reason = '' } = findCondition((await client.find(Cluster, site))?.status?.conditions, REGISTERED) ?? {};
    if (reason === 'WaitingForControlPlane') {
      // A copy comes with no status.
      const conditions = [{ type: 'Available', status: 'True', reason: 'Available' }];
      await client.patch(HostedControlPlane, { ...refOf(site), subresource: 'status' }, { status: { conditions } });
    }
    if (reason === 'Registered') return 'ready';
    return STOPS.includes(reason) ? 'stopped' : 'busy';
  },
};

const installed: Subject<RancherServices> = {
  kind: CAPIProvider,
  async create(site) {
    const { client } = site.sandbox;
    const metadata = { name: site.namespace };
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['${VERB:=get}', '${USERS:=lost}'] }];
    const components = formatYamlDocuments([
      { apiVersion: ClusterRole.apiVersion, kind: ClusterRole.kind, metadata, rules },
      { apiVersion: PriorityClass.apiVersion, kind: PriorityClass.kind, metadata, value: 1 },
    ]);
    await applyCore(client, 'capi-system');
    await client.apply(Secret, { metadata: refOf(site), stringData: { USERS: 'watch' } });
    await applyProvider(client, refOf(site), { components, spec: { name: site.namespace } });
  },
  change: (site) => site.sandbox.client.patch(CAPIProvider, site, { spec: { variables: { VERB: 'list' } } }),
  async outside({ sandbox: { client }, namespace }) {
    const labels = { matchLabels: { [PROVIDER_LABEL]: `addon-${namespace}` } };
    const objects = [
      ...(await client.list(ClusterRole, { labels })),
      ...(await client.list(PriorityClass, { labels })),
    ];
    return objects.map((object) => `${object.metadata.uid} ${JSON.stringify(valueAt(object, ['rules']))}`);
  },
  refersTo: (site) => [
    { kind: Secret, ref: refOf(site) },
    { kind: Secret, ref: { ...refOf(site), name: `capiprovider-${site.name}-inventory` } },
    { kind: ConfigMap, ref: { ...refOf(site), name: `${site.name}-release` } },
  ],
};

export const accidents: AccidentPlan<RancherServices> = {
  subjects: [imported, installed],
  kinds: [CAPIProvider, HostedControlPlane, Cluster],
  stops: STOPS,
  startSecond: (_, first) => Promise.resolve({ ...first, args: [`--rancher-kubeconfig=${first.kubeconfig}`] }),
};
