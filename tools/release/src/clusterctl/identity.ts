import type { Provider } from '@pentad/shared-runtime';

const PREFIXES = {
  BootstrapProvider: 'bootstrap',
  ControlPlaneProvider: 'control-plane',
  InfrastructureProvider: 'infrastructure',
  AddonProvider: 'addon',
};

/** The flag of `clusterctl init` that installs it, without the dashes. */
export function providerType({ clusterctl }: Provider): string {
  return PREFIXES[clusterctl.type];
}

/** The value of `cluster.x-k8s.io/provider`, and its folder in a local repository. */
export function providerLabel(provider: Provider): string {
  return `${providerType(provider)}-${provider.clusterctl.name}`;
}

export function componentsFile(provider: Provider): string {
  return `${providerType(provider)}-components.yaml`;
}

export function componentsNamespace({ install }: Provider): string {
  return install.components?.namespace ?? install.namespace;
}
