import {
  ConfigMap,
  Namespace,
  Stalled,
  watch,
  type KubeObject,
  type Manager,
  type ObjectRef,
  type Reconciler,
} from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { BUILD_ANNOTATION } from '../api/names.ts';
import { PROVIDER_TYPES } from '../api/provider-types.ts';
import { PUBLISHED_KEY } from './builds.ts';
import { mergedProviders } from './config.ts';
import type { ClusterctlSettings } from './settings.ts';

/**
 * Publishes the merged settings, for people and for clusterctl. Only the build is ever read back. It reconciles
 * its own Namespace, since the ConfigMap must exist whether or not a ClusterctlConfig does.
 */
export function clusterctlReconciler(manager: Manager, settings: ClusterctlSettings): Reconciler<KubeObject> {
  const { ref, published } = settings;
  const home = (): ObjectRef[] => [{ name: ref.namespace }];
  return {
    name: 'clusterctl-config',
    for: manager.metadataInformer(Namespace),
    ignore: ({ metadata }) => metadata.name !== ref.namespace,
    watches: [...settings.watches(home), watch(published, home)],
    watchFilter: false,
    async reconcile({ client }) {
      const providers = mergedProviders(settings.tables);
      const images = Object.fromEntries(settings.images().map(({ name, ...override }) => [name, override]));
      const text = formatYamlDocuments([{ providers, images }]);
      const { build } = settings.tables;
      const { metadata, data } = published.get(ref) ?? {};
      if (data?.[PUBLISHED_KEY] !== text || metadata?.annotations?.[BUILD_ANNOTATION] !== build) {
        const annotations = { [BUILD_ANNOTATION]: build };
        await client.apply(ConfigMap, { metadata: { ...ref, annotations }, data: { [PUBLISHED_KEY]: text } });
      }

      const types = [...PROVIDER_TYPES.values()].map(({ clusterctlType }) => clusterctlType);
      const stray = providers.find(({ type }) => !types.includes(type));
      if (!stray) return;
      const message = `The ClusterctlConfig gives ${stray.name} the type ${stray.type}, which is none of ${types.join(', ')}`;
      throw new Stalled('UnknownProviderType', message);
    },
  };
}
