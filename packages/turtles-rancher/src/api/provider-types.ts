import type { CAPIProvider } from './capi-provider.ts';

export const CORE_NAME = 'cluster-api';

/** By `spec.type`. */
export const PROVIDER_TYPES: ReadonlyMap<string, { labelPrefix: string; clusterctlType: string }> = new Map([
  ['core', { labelPrefix: '', clusterctlType: 'CoreProvider' }],
  ['infrastructure', { labelPrefix: 'infrastructure-', clusterctlType: 'InfrastructureProvider' }],
  ['bootstrap', { labelPrefix: 'bootstrap-', clusterctlType: 'BootstrapProvider' }],
  ['controlPlane', { labelPrefix: 'control-plane-', clusterctlType: 'ControlPlaneProvider' }],
  ['addon', { labelPrefix: 'addon-', clusterctlType: 'AddonProvider' }],
  ['ipam', { labelPrefix: 'ipam-', clusterctlType: 'IPAMProvider' }],
  ['runtimeextension', { labelPrefix: 'runtime-extension-', clusterctlType: 'RuntimeExtensionProvider' }],
]);

export function providerName({ spec, metadata }: CAPIProvider): string {
  return spec.name || metadata.name;
}

/** What marks the provider's objects, and names it in image overrides. */
export function providerLabel(provider: CAPIProvider): string {
  const { type } = provider.spec;
  return (PROVIDER_TYPES.get(type)?.labelPrefix ?? `${type}-`) + providerName(provider);
}

export function isCore(provider: CAPIProvider): boolean {
  return provider.spec.type === 'core';
}

export function configSecretName({ spec, metadata }: CAPIProvider): string {
  return spec.configSecret?.name || metadata.name;
}

/** The Go operator's name for what it keeps of one version. A version may hold what a name may not. */
export function releaseObjectName({ spec, metadata }: CAPIProvider, version: string): string {
  return `${spec.type}-${metadata.name}-${version.replace('+', '-')}`.toLowerCase();
}
