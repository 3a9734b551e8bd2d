import { Stalled, type KubeObject, type ObjectMeta } from '@pentad/shared-runtime';
import { Cluster, Machine, validEndpoint } from '@pentad/shared-runtime/cluster-api';
import { stringifyWithBigInts } from '@pentad/shared-runtime/data';
import { ANNOTATIONS } from '../api/names.ts';
import { TalosConfig } from '../api/resources.ts';
import type { TalosConfigSpec } from '../api/spec.ts';
import { throwawayBundle } from '../talos/index.ts';
import { patchSecretNames, type Patch } from './patch-secrets.ts';
import { recipeFor, type RecipeInputs } from './recipe.ts';
import type { Subject } from './subject.ts';
import { hasPlaceholder } from './substitution.ts';

export const EXAMPLE_ENDPOINT = { host: 'cluster.example', port: 6443 };
export const EXAMPLE_KUBERNETES_VERSION = 'v1.36.0';

const DUAL_STACK = {
  pods: { cidrBlocks: ['10.244.0.0/16', 'fd00::/56'] },
  services: { cidrBlocks: ['10.96.0.0/12', 'fd01::/112'] },
};
const MAX_CLUSTERS = 8;

export function stored(
  { apiVersion, kind }: Omit<KubeObject, 'metadata'>,
  metadata: Omit<ObjectMeta, 'uid' | 'resourceVersion'>,
): KubeObject {
  return { apiVersion, kind, metadata: { ...metadata, uid: '', resourceVersion: '' } };
}

/** Why this subject would get no config, if so. It renders with throwaway secrets. */
export async function refusalOf(
  subject: Subject,
  secretPatches: readonly Patch[],
  engine: RecipeInputs['engine'],
): Promise<string | undefined> {
  const { cluster } = subject;
  const controlPlaneEndpoint = validEndpoint(cluster.spec?.controlPlaneEndpoint) ?? EXAMPLE_ENDPOINT;
  try {
    const recipe = recipeFor(
      { ...subject, cluster: { ...cluster, spec: { ...cluster.spec, controlPlaneEndpoint } } },
      { secretPatches, engine },
    );
    await (recipe.type === 'given' ? recipe.render() : recipe.render(await throwawayBundle(recipe.contract)));
    return undefined;
  } catch (error) {
    if (error instanceof Stalled) return error.message;
    throw error;
  }
}

export interface Unowned {
  name: string;
  annotations?: Record<string, string>;
  spec: TalosConfigSpec;
}

/**
 * Why a spec that has no Machine yet cannot work for any of these Clusters, nor for one still to come. What depends on
 * a Machine or a Secret is left to the controller.
 */
export async function certainRefusal(
  unowned: Unowned,
  clusters: readonly Cluster[],
  engine: RecipeInputs['engine'],
): Promise<string | undefined> {
  const { name, annotations, spec } = unowned;
  const { data = '', configPatches = [], strategicPatches = [] } = spec;
  const isOpen = (part: unknown): boolean => hasPlaceholder(stringifyWithBigInts(part));
  if (isOpen(data)) return undefined;
  // A later patch may build on one whose placeholders have no values yet.
  const firstOpen = isOpen(configPatches) ? 0 : strategicPatches.findIndex(isOpen);
  const known =
    firstOpen < 0
      ? spec
      : {
          ...spec,
          configPatches: isOpen(configPatches) ? [] : configPatches,
          strategicPatches: strategicPatches.slice(0, firstOpen),
        };
  const config = { ...stored(TalosConfig, { name, annotations }), spec: known };
  const infrastructureRef = { apiGroup: '', kind: '', name };
  const owner = {
    ...stored(Machine, { name }),
    spec: { clusterName: '', version: EXAMPLE_KUBERNETES_VERSION, bootstrap: {}, infrastructureRef },
  };
  const example = stored(Cluster, { name: 'example' });
  const refusals = [];
  for (const cluster of [example, { ...example, spec: { clusterNetwork: DUAL_STACK } }, ...likeliest(clusters)]) {
    const isWhole = firstOpen < 0 && [config, cluster].flatMap(patchSecretNames).length === 0;
    const refusal = await refusalOf({ config, owner, cluster }, [], (request) =>
      engine(isWhole ? request : { ...request, target: undefined }),
    );
    if (refusal === undefined) return undefined;
    refusals.push(refusal);
  }
  return refusals[0];
}

/** Those whose annotations change the result come first, one of each sort. */
function likeliest(clusters: readonly Cluster[]): Cluster[] {
  const sortOf = (cluster: Cluster): string => {
    const versions = [ANNOTATIONS.defaultTalosVersion, ANNOTATIONS.nodeTalosVersion].map(
      (name) => cluster.metadata.annotations?.[name],
    );
    return JSON.stringify([versions, patchSecretNames(cluster).length > 0]);
  };
  const sorts = new Map(clusters.map((cluster) => [sortOf(cluster), cluster]));
  return [...new Set([...sorts.values(), ...clusters])].slice(0, MAX_CLUSTERS);
}
