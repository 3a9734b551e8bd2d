import {
  ConfigMap,
  formatYamlDocuments,
  Namespace,
  Stalled,
  watch,
  type KubeObject,
  type Manager,
  type ObjectRef,
  type Reconciler,
} from '@pentad/shared-runtime';
import { PROVIDER_TYPES } from '../api/provider-types.ts';
import { mergedProviders } from './config.ts';
import type { ClusterctlSettings } from './settings.ts';

const KEY = 'clusterctl.yaml';

/**
 * Publishes the merged settings, for people and for clusterctl; the controller never reads them back. It reconciles
 * its own Namespace, since the ConfigMap must exist whether or not a ClusterctlConfig does.
 */
export function clusterctlReconciler(manager: Manager, settings: ClusterctlSettings): Reconciler<KubeObject> {
  const { ref } = settings;
  const home = (): ObjectRef[] => [{ name: ref.namespace }];
  const published = manager.informer(ConfigMap, { namespace: ref.namespace, fields: { 'metadata.name': ref.name } });
  return {
    name: 'clusterctl-config',
    for: manager.metadataInformer(Namespace),
    ignore: ({ metadata }) => metadata.name !== ref.namespace,
    watches: [...settings.watches(home), watch(published, home)],
    watchFilter: false,
    async reconcile({ client }) {
      const providers = mergedProviders(settings.overrides);
      const images = Object.fromEntries(settings.images().map(({ name, ...override }) => [name, override]));
      const text = formatYamlDocuments([{ providers, images }]);
      if (published.get(ref)?.data?.[KEY] !== text)
        await client.apply(ConfigMap, { metadata: ref, data: { [KEY]: text } });

      const types = [...PROVIDER_TYPES.values()].map(({ clusterctlType }) => clusterctlType);
      const stray = providers.find(({ type }) => !types.includes(type));
      if (!stray) return;
      const message = `The ClusterctlConfig gives ${stray.name} the type ${stray.type}, which is none of ${types.join(', ')}`;
      throw new Stalled('UnknownProviderType', message);
    },
  };
}
