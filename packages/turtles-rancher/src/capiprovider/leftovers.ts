import { ConfigMap, isDeleting, isOwnedBy, Secret, type KubeObject, type Run } from '@pentad/shared-runtime';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { DOWNLOAD_LABEL } from '../api/names.ts';
import { configSecretName, releaseObjectName } from '../api/provider-types.ts';
import type { StoredRelease } from '../source/selected.ts';
import type { ProviderLookups } from './lookups.ts';

/**
 * Deletes the downloads of other versions, and the Secrets in which the Go operator kept each version's rendered
 * objects, credentials included.
 */
export async function deleteLeftovers(
  { object: provider, client }: Run<CAPIProvider>,
  lookups: ProviderLookups,
  release: StoredRelease,
): Promise<void> {
  const isOwn = (object: KubeObject): boolean =>
    isOwnedBy(object, provider) &&
    !isDeleting(object) &&
    object.metadata.name.startsWith(releaseObjectName(provider, 'v'));
  const { namespace = '' } = provider.metadata;
  for (const { metadata } of lookups.secretsIn(namespace).filter(isOwn)) {
    const isCache = metadata.name.endsWith('-cache') && metadata.name !== configSecretName(provider);
    if (isCache) await client.delete(Secret, metadata, { uid: metadata.uid });
  }
  for (const { metadata } of lookups.releases.configMapsIn(namespace).filter(isOwn)) {
    const isOld = metadata.labels?.[DOWNLOAD_LABEL] === 'true' && metadata.name !== release.configMap.metadata.name;
    if (isOld) await client.delete(ConfigMap, metadata, { uid: metadata.uid });
  }
}
