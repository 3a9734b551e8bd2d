import { Secret } from '@pentad/shared-runtime';
import { hasUnsafeInteger, parseWithBigInts } from '@pentad/shared-runtime/data';
import { ANNOTATIONS } from '../api/names.ts';
import { TalosConfig } from '../api/resources.ts';
import { formatContract, renderJob, throwawayBundle, type Contract } from '../talos/index.ts';
import { createBundle, publishAuthority, readBundle } from './cluster-secrets.ts';
import { DATA_SECRET_CONDITIONS } from './conditions.ts';
import type { Patch } from './patch-secrets.ts';
import { recipeFor, type MachineConfig } from './recipe.ts';
import type { Scope } from './scope.ts';
import { secretOf } from './subject.ts';

/** Renders the config, and makes the cluster's bundle and CA Secret if it is the first to need them. */
export async function makeMachineConfig(scope: Scope, secretPatches: readonly Patch[]): Promise<MachineConfig> {
  const { jobs, run } = scope;
  const recipe = recipeFor(
    { ...scope, config: await withExactNumbers(scope) },
    {
      secretPatches,
      firstDefault: firstDefaultOf(scope),
      engine: (request) => jobs.run(renderJob, request, run.signal),
    },
  );
  if (recipe.type === 'given') {
    const config = await recipe.render();
    if (config.kubernetesAuthority) await publishAuthority(scope, config.kubernetesAuthority);
    return config;
  }

  let bundle = await readBundle(scope, DATA_SECRET_CONDITIONS);
  if (!bundle) {
    // A bad patch must leave nothing behind, so it is tried first on secrets that are quick to make.
    await recipe.render(await throwawayBundle(recipe.contract));
    bundle = await createBundle(scope, recipe.contract);
  }
  const config = await recipe.render(bundle);
  await publishAuthority(scope, bundle.certs.k8s);
  if (recipe.isDefaulted) await recordDefault(scope, recipe.contract);
  return config;
}

/** The cache holds numbers as JavaScript does, which rounds those above 2^53. */
async function withExactNumbers({ config, run }: Scope): Promise<TalosConfig> {
  if (!hasUnsafeInteger(config.spec.configPatches)) return config;
  return run.client.with({ parse: parseWithBigInts }).get(TalosConfig, config.metadata);
}

function firstDefaultOf({ cluster, lookups }: Scope): string | undefined {
  return lookups.secrets.informer.get(secretOf(cluster, 'bundle'))?.metadata.annotations?.[ANNOTATIONS.talosVersion];
}

/** Keeps a later release, with another default, from giving this cluster's new machines another layout. */
async function recordDefault(scope: Scope, contract: Contract): Promise<void> {
  if (firstDefaultOf(scope) !== undefined) return;
  const { cluster, run } = scope;
  const version = formatContract(contract);
  const annotations = { [ANNOTATIONS.talosVersion]: version };
  await run.client.patch(Secret, secretOf(cluster, 'bundle'), { metadata: { annotations } });
  const message = `With no talosVersion, this and all later configs of Cluster ${cluster.metadata.name} get the layout of Talos ${version}`;
  run.event({ type: 'Normal', reason: 'TalosVersionDefaulted', message });
}
