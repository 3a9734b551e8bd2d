import { LOOPBACK, standInCrd, type Sandbox } from '@pentad/sandbox';
import {
  createLogger,
  defineKind,
  encodeSecretData,
  Manager,
  parseInlineKubeconfig,
  Secret,
  type Kind,
  type KubeObject,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL, contractLabels } from '@pentad/shared-runtime/cluster-api';
import { Node } from './kinds.ts';

interface StandIn extends KubeObject {
  spec?: { providerID?: string; version?: string; controlPlaneEndpoint?: { host: string; port: number } };
  status?: object;
}

const HEALTHY_NODE = [
  { type: 'Ready', status: 'True' },
  ...['Memory', 'Disk', 'PID'].map((resource) => ({ type: `${resource}Pressure`, status: 'False' })),
];

function standIn(role: string, kind: string): Kind<StandIn> {
  return defineKind({ apiVersion: `${role}.cluster.x-k8s.io/v1`, kind, plural: `${kind.toLowerCase()}s` });
}

export const StandInCluster = standIn('infrastructure', 'StandInCluster');
export const StandInMachine = standIn('infrastructure', 'StandInMachine');
export const StandInControlPlane = standIn('controlplane', 'StandInControlPlane');

/** Their CRDs and those of their templates, labelled as clusterctl would. */
export const INFRASTRUCTURE_CRDS = [StandInCluster, StandInMachine, StandInControlPlane]
  .flatMap((kind) => [kind, standIn(kind.group.replace(/\..*/, ''), `${kind.kind}Template`)])
  .map((kind) => standInCrd(kind, { ...contractLabels({ v1beta2: 'v1' }), 'clusterctl.cluster.x-k8s.io': '' }));

/** Gives a Cluster its kubeconfig. Call it before making the Cluster, or core dials that Cluster's own endpoint. */
export function createKubeconfig(
  sandbox: Sandbox,
  { namespace, name }: ObjectRef,
  workload = sandbox,
): Promise<Secret> {
  return sandbox.client.create(Secret, {
    metadata: { namespace, name: `${name}-kubeconfig`, labels: { [CLUSTER_NAME_LABEL]: name } },
    type: 'cluster.x-k8s.io/secret',
    data: encodeSecretData({ value: workload.kubeconfigText() }),
  });
}

/** Gives a machine the ready Node that its kubelet would register. */
export async function registerNode({ client }: Sandbox, machine: ObjectRef, providerID: string): Promise<void> {
  const metadata = { name: `${machine.name}.${machine.namespace ?? ''}` };
  if (await client.find(Node, metadata)) return;
  await client.create(Node, { metadata, spec: { providerID }, status: { conditions: HEALTHY_NODE } });
}

/** Reports each stand-in as done at once, and gives each machine a ready Node in the same sandbox. */
export function provideInfrastructure(sandbox: Sandbox): void {
  const name = 'stand-in-infrastructure';
  const cluster = parseInlineKubeconfig(sandbox.kubeconfigText());
  const manager = new Manager({ name, userAgent: name, cluster, log: createLogger({ level: 'silent' }) });
  const provide = (kind: Kind<StandIn>, finish: (object: StandIn) => void | Promise<void>): void => {
    manager.control({ for: manager.informer(kind), reconcile: async ({ object }) => finish(object) });
  };
  const provisioned = { initialization: { provisioned: true } };
  provide(StandInCluster, (object) => {
    (object.spec ??= {}).controlPlaneEndpoint ??= { host: LOOPBACK, port: Number(new URL(cluster.server).port) };
    object.status = provisioned;
  });
  provide(StandInControlPlane, (object) => {
    const initialization = { controlPlaneInitialized: true };
    object.status = { initialization, version: object.spec?.version, externalManagedControlPlane: true };
  });
  provide(StandInMachine, async (object) => {
    const { namespace = '', name: machine } = object.metadata;
    const providerID = `stand-in://${namespace}/${machine}`;
    await registerNode(sandbox, object.metadata, providerID);
    (object.spec ??= {}).providerID = providerID;
    object.status = provisioned;
  });

  const stop = new AbortController();
  const running = manager.run(stop.signal);
  sandbox.defer(async () => {
    stop.abort();
    await running;
  });
}
