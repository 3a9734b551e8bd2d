import type { ClusterctlConfig, ImageEntry, ProviderEntry } from '../api/clusterctl-config.ts';
import { BUILT_IN, type Build } from './builds.ts';
import { KNOWN_PROVIDERS } from './known-providers.ts';

export interface Tables {
  build: Build;
  overrides: ClusterctlConfig['spec'];
}

function replaceByKey<T>(entries: readonly T[], keyOf: (entry: T) => string): T[] {
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()];
}

/** The built-in entries under the ClusterctlConfig's. */
export function mergedProviders({ build, overrides }: Tables): ProviderEntry[] {
  const all = [...BUILT_IN[build].providers, ...(overrides?.providers ?? [])];
  return replaceByKey(all, ({ type, name }) => `${type} ${name}`);
}

export function findProvider(tables: Tables, wanted: Omit<ProviderEntry, 'url'>): ProviderEntry | undefined {
  return [...mergedProviders(tables), ...KNOWN_PROVIDERS].find(
    ({ name, type }) => name === wanted.name && type === wanted.type,
  );
}

/** `registry` is Rancher's default one, if any. It moves the built-in entries, never a user's. */
export function mergedImages({ build, overrides }: Tables, registry: string): ImageEntry[] {
  const builtIn = BUILT_IN[build].images.map(({ name, repository }) => ({
    name,
    repository: registry ? `${registry.replace(/\/$/, '')}/${repository.replace(/^[^/]*\//, '')}` : repository,
  }));
  return replaceByKey<ImageEntry>([...builtIn, ...(overrides?.images ?? [])], ({ name }) => name);
}
