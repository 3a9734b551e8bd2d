import { standInCrd, type ProviderSetup, type Services } from '@pentad/sandbox';
import { defineKind } from '@pentad/shared-runtime';
import { contractLabels } from '@pentad/shared-runtime/cluster-api';
import { RancherStandIn } from '@pentad/simulator-rancher';

/** The example's control plane, which nothing reconciles: the demo sets its status. */
export const HostedControlPlane = defineKind({
  apiVersion: 'controlplane.cluster.x-k8s.io/v1beta2',
  kind: 'HostedControlPlane',
  plural: 'hostedcontrolplanes',
});

export interface RancherServices extends Services {
  rancher: RancherStandIn;
  /** Of the cluster that Rancher runs in. */
  kubeconfig: string;
}

/** Rancher's CRDs come with its stand-in, so that everything else runs in a cluster without them. */
export const setup: ProviderSetup<RancherServices> = {
  crds: () => [standInCrd(HostedControlPlane, contractLabels({ v1beta2: 'v1beta2' }))],
  // Nothing listens there, so a built-in GitHub address fails at once instead of leaving this machine.
  env: { HTTPS_PROXY: 'http://127.0.0.1:1', HTTP_PROXY: 'http://127.0.0.1:1' },
  async start({ sandbox, namespace, defer }) {
    const rancher = await RancherStandIn.start(sandbox, { namespace, sharedWorkloads: true });
    defer(() => rancher.stop());
    // So that an import can be tried without a second cluster.
    await rancher.acceptAgentsFrom(sandbox);
    return { rancher, kubeconfig: sandbox.kubeconfig, exports: { RANCHER_URL: rancher.url } };
  },
};
