import { gzipSync } from 'node:zlib';
import { ConfigMap, Namespace, type Client, type ObjectRef } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { COMPRESSED_ANNOTATION, RELEASE_VERSION_LABEL } from '../src/api/names.ts';
import { CORE_NAME } from '../src/api/provider-types.ts';

const METADATA = 'releaseSeries: [{major: 1, minor: 0, contract: v1beta2}]';

/** Applies a CAPIProvider, and a ConfigMap with these components as its source. */
export async function applyProvider(
  client: Client,
  ref: ObjectRef,
  {
    components,
    metadata = METADATA,
    spec,
  }: { components: string; metadata?: string; spec?: Partial<CAPIProvider['spec']> },
): Promise<void> {
  const release = ref.name;
  await client.apply(ConfigMap, {
    metadata: {
      ...ref,
      name: `${release}-release`,
      labels: { release, [RELEASE_VERSION_LABEL]: 'v1.0.0' },
      annotations: { [COMPRESSED_ANNOTATION]: 'true' },
    },
    data: { metadata },
    binaryData: { components: gzipSync(components).toString('base64') },
  });
  const fetchConfig = { selector: { matchLabels: { release } } };
  await client.apply(CAPIProvider, { metadata: ref, spec: { type: 'addon', version: 'v1.0.0', fetchConfig, ...spec } });
}

/** A core with no Deployment, which is Ready at once. Other providers wait for one. */
export async function applyCore(client: Client, namespace: string): Promise<void> {
  await client.apply(Namespace, { metadata: { name: namespace } });
  const components = formatYamlDocuments([{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'core' } }]);
  await applyProvider(client, { namespace, name: CORE_NAME }, { components, spec: { type: 'core' } });
}
