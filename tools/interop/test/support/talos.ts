import { expect } from '@jest/globals';
import { createKubeconfig, MachineDeployment, StandInCluster, StandInControlPlane } from '@pentad/interop';
import { defineKind, isConditionTrue, Secret, secretText } from '@pentad/shared-runtime';
import { Cluster, isControlPlaneMachine, Machine } from '@pentad/shared-runtime/cluster-api';
import { loadProvider } from '@pentad/toolchain/providers';

export const talos = await loadProvider('bootstrap-talos');

export const BOOTSTRAP = 'bootstrap.cluster.x-k8s.io';
const INFRASTRUCTURE = 'infrastructure.cluster.x-k8s.io';
export const TalosConfig = defineKind({
  apiVersion: `${BOOTSTRAP}/v1beta1`,
  kind: 'TalosConfig',
  plural: 'talosconfigs',
});

export const object = ({ apiVersion, kind }, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
export const template = ({ apiVersion, kind }, name, spec) =>
  object({ apiVersion, kind: `${kind}Template` }, name, { template: { spec } });

/** A worker whose machine config carries `flavor`. */
export const worker = (flavor) => ({
  generateType: 'worker',
  talosVersion: 'v1.12',
  strategicPatches: [`machine:\n  nodeLabels:\n    flavor: ${flavor}\n`],
});

/** A Machine on a TalosConfig, for the stand-in core, which needs no infrastructure. */
export const LONE_MACHINE = [
  object(Cluster, 'lone', { controlPlaneEndpoint: { host: '127.0.0.1', port: 6443 } }),
  object(TalosConfig, 'lone', worker('plain')),
  object(Machine, 'lone', {
    clusterName: 'lone',
    version: 'v1.34.3',
    bootstrap: { configRef: { apiGroup: BOOTSTRAP, kind: 'TalosConfig', name: 'lone' } },
  }),
];

/** Applies `LONE_MACHINE` and waits for its data. */
export async function expectToServeMachine(sandbox, namespace) {
  await sandbox.apply(LONE_MACHINE, { namespace });
  await expectMachines(sandbox, { namespace, count: 1, flavor: 'plain' });
}

/** A Cluster with a MachineDeployment on a TalosConfigTemplate, for the real core. */
export async function createCluster(sandbox, { namespace, replicas }) {
  const machine = { apiVersion: `${INFRASTRUCTURE}/v1`, kind: 'StandInMachine' };
  const reference = ({ group, kind }) => ({ apiGroup: group, kind, name: 'demo' });
  const spec = {
    clusterName: 'demo',
    version: 'v1.34.3',
    bootstrap: { configRef: reference({ group: BOOTSTRAP, kind: 'TalosConfigTemplate' }) },
    infrastructureRef: reference({ group: INFRASTRUCTURE, kind: 'StandInMachineTemplate' }),
  };
  await createKubeconfig(sandbox, { namespace, name: 'demo' });
  const objects = [
    object(StandInCluster, 'demo', {}),
    object(StandInControlPlane, 'demo', { version: 'v1.34.3' }),
    object(Cluster, 'demo', {
      infrastructureRef: reference(StandInCluster),
      controlPlaneRef: reference(StandInControlPlane),
    }),
    template(TalosConfig, 'demo', worker('plain')),
    template(machine, 'demo', {}),
    object(MachineDeployment, 'demo', { clusterName: 'demo', replicas, selector: {}, template: { spec } }),
  ];
  await sandbox.apply(objects, { namespace });
}

/** Waits until there are `count` Machines, each with a worker's config of that flavor. Returns them. */
export function expectMachines(holder, { namespace, count, flavor }) {
  const { client } = holder.sandbox ?? holder;
  return holder.eventually(async () => {
    const machines = (await client.list(Machine, { namespace })).filter((machine) => !isControlPlaneMachine(machine));
    expect(machines.map(({ metadata }) => metadata.name)).toHaveLength(count);
    for (const { spec, status } of machines) {
      expect(isConditionTrue(status?.conditions, 'BootstrapConfigReady')).toBe(true);
      const data = secretText(await client.get(Secret, { namespace, name: spec.bootstrap.dataSecretName }), 'value');
      expect(data).toContain('type: worker');
      expect(data).toContain(`flavor: ${flavor}`);
    }
    return machines;
  });
}

/** The data of each Secret in a namespace, by name. */
export async function secretsOf({ client }, namespace) {
  return Object.fromEntries(
    (await client.list(Secret, { namespace })).map(({ metadata, data }) => [metadata.name, data]),
  );
}
