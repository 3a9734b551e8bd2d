import { ConfigMap, isDeleting, matchesSelector, Secret, type Client, type KubeObject } from '@pentad/shared-runtime';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { DRIVER_ANNOTATION, RELEASE_VERSION_LABEL } from '../api/names.ts';
import { configSecretName, providerLabel } from '../api/provider-types.ts';
import { isKind } from '../render/manifest.ts';
import { holdsUsersData } from '../render/users-data.ts';
import { listInstalled, USUAL_KINDS, type Installed } from './installed.ts';
import { identityOf, type Entry } from './inventory.ts';

export interface Pruning {
  provider: CAPIProvider;
  /** All that may have been applied. */
  applied: readonly Entry[];
  /** The identities of what stays. */
  keep: ReadonlySet<string>;
}

/** The provider's objects that are not kept, except those that hold users' data. */
export async function findUnwanted(client: Client, { provider, applied, keep }: Pruning): Promise<Installed[]> {
  const label = providerLabel(provider);
  const usual = USUAL_KINDS.map(({ apiVersion, kind }) => ({ apiVersion, kind, label }));
  const among = [...usual, ...applied].filter((type) => !holdsUsersData(type));
  const recorded = new Set(applied.map(identityOf));
  // In any other kind, a labelled object that we did not apply is a user's, or a controller's copy of the labels.
  const isOurs = (live: KubeObject): boolean =>
    recorded.has(identityOf(live)) || (isKind(live, ...USUAL_KINDS) && !isInput(live, provider));
  const installed = await listInstalled(client, { namespace: provider.metadata.namespace, among });
  return installed.filter(({ live }) => !keep.has(identityOf(live)) && !isDeleting(live) && isOurs(live));
}

export async function remove(client: Client, unwanted: readonly Installed[]): Promise<void> {
  for (const { kind, live } of unwanted) await client.delete(kind, live.metadata, { uid: live.metadata.uid });
}

/** What the provider is made from, which a user may have given its labels. */
function isInput(live: KubeObject, provider: CAPIProvider): boolean {
  const { name, labels = {}, annotations = {} } = live.metadata;
  const { fetchConfig, additionalManifests, credentials } = provider.spec;
  if (isKind(live, Secret)) {
    const isCredential =
      DRIVER_ANNOTATION in annotations || credentials?.rancherCloudCredentialNamespaceName?.endsWith(`:${name}`);
    return isCredential || name === configSecretName(provider);
  }
  const isSelected = fetchConfig?.selector !== undefined && matchesSelector(fetchConfig.selector, labels);
  return (
    isKind(live, ConfigMap) && (isSelected || RELEASE_VERSION_LABEL in labels || name === additionalManifests?.name)
  );
}
