import { loadSetup } from '@pentad/sandbox';
import type { CrdManifest, Provider } from '@pentad/shared-runtime';
import { loadProvider } from '@pentad/toolchain/providers';
import { selectProviders } from '@pentad/toolchain/workspace';

/** Those that `--provider` chose, or all. */
export function chosenProviders(): Promise<Provider[]> {
  return Promise.all(selectProviders(process.env.PENTAD_PROVIDERS?.split(',').filter(Boolean)).map(loadProvider));
}

/** The CRDs of other projects that these providers work with. */
export async function foreignCrds(providers: readonly Provider[]): Promise<CrdManifest[]> {
  const crds = [];
  for (const { name } of providers) crds.push(...((await (await loadSetup(name)).crds?.()) ?? []));
  return [...new Map(crds.map((crd) => [crd.metadata.name, crd])).values()];
}
