import type { SecretsBundle } from '../bundle.ts';
import type { Contract } from '../contract.ts';

/** What a config is generated from. */
export interface GeneratedBase {
  type: 'controlplane' | 'init' | 'worker';
  contract: Contract;
  bundle: SecretsBundle;
  clusterName: string;
  endpoint: { host: string; port: number };
  kubernetesVersion: string;
  dnsDomain?: string;
  podSubnets?: readonly string[];
  serviceSubnets?: readonly string[];
  hostname?: string;
}

/** A base with its defaults filled in, and the values that several layouts share. */
export interface Settings extends Pick<GeneratedBase, 'type' | 'bundle' | 'clusterName' | 'hostname'> {
  isControlPlane: boolean;
  host: string;
  url: string;
  network: { dnsDomain: string; podSubnets: readonly string[]; serviceSubnets: readonly string[] };
  images: Record<'kubelet' | 'apiServer' | 'controllerManager' | 'proxy' | 'scheduler', string>;
}

export function resolveSettings(base: GeneratedBase): Settings {
  const host = base.endpoint.host.replace(/^\[(.*)\]$/, '$1');
  const tag = `v${base.kubernetesVersion.replace(/^v/, '')}`;
  return {
    ...base,
    isControlPlane: base.type !== 'worker',
    host,
    url: `https://${host.includes(':') ? `[${host}]` : host}:${base.endpoint.port}`,
    network: {
      dnsDomain: base.dnsDomain || 'cluster.local',
      podSubnets: base.podSubnets?.length ? base.podSubnets : ['10.244.0.0/16'],
      serviceSubnets: base.serviceSubnets?.length ? base.serviceSubnets : ['10.96.0.0/12'],
    },
    images: {
      kubelet: `ghcr.io/siderolabs/kubelet:${tag}`,
      apiServer: `registry.k8s.io/kube-apiserver:${tag}`,
      controllerManager: `registry.k8s.io/kube-controller-manager:${tag}`,
      proxy: `registry.k8s.io/kube-proxy:${tag}`,
      scheduler: `registry.k8s.io/kube-scheduler:${tag}`,
    },
  };
}
