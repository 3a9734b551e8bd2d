import type { ClusterctlConfig, ImageEntry, ProviderEntry } from '../api/clusterctl-config.ts';
import { CORE_NAME } from '../api/provider-types.ts';
import { KNOWN_PROVIDERS } from './known-providers.ts';

type Overrides = ClusterctlConfig['spec'];

const BUILT_IN_PROVIDERS: readonly ProviderEntry[] = [
  {
    name: CORE_NAME,
    type: 'CoreProvider',
    url: 'https://github.com/kubernetes-sigs/cluster-api/releases/v1.13.3/core-components.yaml',
  },
];
const BUILT_IN_IMAGES = [{ name: CORE_NAME, repository: 'rancher' }];

function replaceByKey<T>(entries: readonly T[], keyOf: (entry: T) => string): T[] {
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()];
}

/** The built-in entries under the ClusterctlConfig's. */
export function mergedProviders(overrides: Overrides): ProviderEntry[] {
  return replaceByKey([...BUILT_IN_PROVIDERS, ...(overrides?.providers ?? [])], ({ type, name }) => `${type} ${name}`);
}

export function findProvider(overrides: Overrides, wanted: Omit<ProviderEntry, 'url'>): ProviderEntry | undefined {
  return [...mergedProviders(overrides), ...KNOWN_PROVIDERS].find(
    ({ name, type }) => name === wanted.name && type === wanted.type,
  );
}

export function hasBuiltInImage(label: string): boolean {
  return BUILT_IN_IMAGES.some(({ name }) => name === label);
}

/** `registry` is Rancher's default one, if any. It moves the built-in entries, never a user's. */
export function mergedImages(overrides: Overrides, registry: string): ImageEntry[] {
  const builtIn = BUILT_IN_IMAGES.map(({ name, repository }) => ({
    name,
    repository: registry ? `${registry.replace(/\/$/, '')}/${repository.replace(/^[^/]*\//, '')}` : repository,
  }));
  return replaceByKey<ImageEntry>([...builtIn, ...(overrides?.images ?? [])], ({ name }) => name);
}
