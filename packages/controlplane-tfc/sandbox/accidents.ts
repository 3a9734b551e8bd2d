import path from 'node:path';
import type { AccidentPlan, Site, Subject } from '@pentad/accidents';
import { createHeld } from '@pentad/sandbox';
import { findCondition, READY, Secret, type Kind } from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { TFCManagedControlPlane, TFCManagedMachinePool } from '../src/api/resources.ts';
import type { Managed, WorkspaceSpec } from '../src/api/workspace.ts';
import { MODULES } from './example.ts';
import type { TfcServices } from './setup.ts';

type TfcSite = Site<TfcServices>;

const TOKEN = { name: 'token', key: 'value' };
const STOPS = ['WorkspaceInUse', 'OwnershipUnconfirmed', 'TokenNotFound'];

const refOf = ({ namespace, name }: TfcSite): { namespace: string; name: string } => ({ namespace, name });

async function prepareSpec(
  { sandbox, services: { simulator }, namespace }: TfcSite,
  module: string,
): Promise<WorkspaceSpec> {
  if (!simulator.workspaces.some(({ name }) => name === namespace)) simulator.addWorkspace(namespace);
  await sandbox.client.apply(Secret, {
    metadata: { namespace, name: TOKEN.name },
    stringData: { [TOKEN.key]: simulator.addToken('user') },
  });
  return {
    organization: simulator.organization,
    workspace: namespace,
    token: { secretKeyRef: TOKEN },
    module: { source: path.join(MODULES, module) },
    autoApply: true,
  };
}

function addCluster(site: TfcSite): Promise<unknown> {
  const { group: apiGroup, kind } = TFCManagedControlPlane;
  const controlPlaneRef = { apiGroup, kind, name: site.name };
  return createHeld(site.sandbox.client, Cluster, { metadata: refOf(site), spec: { controlPlaneRef } });
}

function addMachinePool(site: TfcSite): Promise<unknown> {
  const { group: apiGroup, kind } = TFCManagedMachinePool;
  const infrastructureRef = { apiGroup, kind, name: site.name };
  const template = { spec: { clusterName: 'prod', bootstrap: { dataSecretName: '' }, infrastructureRef } };
  const spec = { clusterName: 'prod', replicas: 1, template };
  return createHeld(site.sandbox.client, MachinePool, { metadata: refOf(site), spec });
}

async function reasonOf(site: TfcSite, kind: Kind<Managed>): Promise<string | undefined> {
  return findCondition((await site.sandbox.client.find(kind, site))?.status?.conditions, READY)?.reason;
}

function common(kind: Kind<Managed>): Pick<Subject<TfcServices>, 'kind' | 'outside' | 'refersTo' | 'afterRollback'> {
  return {
    kind,
    outside({ services: { simulator }, namespace }) {
      const text = simulator.workspaces.find(({ name }) => name === namespace)?.states.at(-1)?.text ?? '{}';
      const { resources = [] } = JSON.parse(text) as { resources?: { instances: { attributes: unknown }[] }[] };
      return resources.flatMap(({ instances }) => instances.map(({ attributes }) => JSON.stringify(attributes)));
    },
    refersTo: ({ namespace }) => [{ kind: Secret, ref: { namespace, name: TOKEN.name } }],
    afterRollback: (site) =>
      site.sandbox.eventually(async () => (await reasonOf(site, kind)) === 'AwaitingApproval', { timeoutMs: 90_000 }),
  };
}

export const accidents: AccidentPlan<TfcServices> = {
  kinds: [TFCManagedMachinePool, TFCManagedControlPlane, MachinePool, Cluster],
  stops: STOPS,
  args: ['--poll-interval=100ms'],
  subjects: [
    {
      ...common(TFCManagedControlPlane),
      async create(site) {
        const spec = { ...(await prepareSpec(site, 'local-cluster')), version: '1.33' };
        await site.sandbox.client.create(TFCManagedControlPlane, { metadata: refOf(site), spec });
        await addCluster(site);
      },
      async copy(site, copy) {
        await site.sandbox.client.create(TFCManagedControlPlane, copy as TFCManagedControlPlane);
        await addCluster(site);
      },
      remove: (site) => site.sandbox.client.delete(Cluster, site),
      change: (site) => site.sandbox.client.patch(TFCManagedControlPlane, site, { spec: { version: '1.34' } }),
    },
    {
      ...common(TFCManagedMachinePool),
      async create(site) {
        const spec = await prepareSpec(site, 'local-pool');
        await createHeld(site.sandbox.client, Cluster, { metadata: refOf(site), spec: {} });
        await site.sandbox.client.create(TFCManagedMachinePool, { metadata: refOf(site), spec });
        await addMachinePool(site);
      },
      async copy(site, copy) {
        await site.sandbox.client.create(TFCManagedMachinePool, copy as TFCManagedMachinePool);
        await addMachinePool(site);
      },
      remove: (site) => site.sandbox.client.delete(MachinePool, site),
      change: (site) => site.sandbox.client.patch(MachinePool, site, { spec: { replicas: 2 } }),
      async stateOf(site) {
        const reason = await reasonOf(site, TFCManagedMachinePool);
        if (reason === 'WaitingForControlPlane') {
          // Plays a control plane, which saves building one.
          const status = { initialization: { controlPlaneInitialized: true } };
          const cluster = { namespace: site.namespace, name: 'prod', subresource: 'status' };
          await site.sandbox.client.patch(Cluster, cluster, { status });
        }
        if (reason === READY) return 'ready';
        return STOPS.includes(reason ?? '') ? 'stopped' : 'busy';
      },
    },
  ],
};
