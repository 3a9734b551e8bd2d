import {
  ConfigMap,
  CustomResourceDefinition,
  isDeleting,
  isKindNotServed,
  Secret,
  type Client,
  type Kind,
  type KubeObject,
} from '@pentad/shared-runtime';
import * as kinds from '../render/kinds.ts';
import { groupKindOf, isKind } from '../render/manifest.ts';
import { providerLabels } from '../render/retarget.ts';
import { ownershipOf } from './fields.ts';
import { identityOf, type Entry } from './inventory.ts';

/** Built-in kinds that bundles are made of. These are watched; any other kind is checked at each resync. */
export const WATCHED_KINDS: readonly Kind[] = [
  ...kinds.WEBHOOK_CONFIGURATIONS,
  kinds.Deployment,
  kinds.DaemonSet,
  kinds.Service,
  kinds.RoleBinding,
  kinds.ClusterRoleBinding,
  kinds.Role,
  kinds.ClusterRole,
  kinds.ServiceAccount,
];

/** Kinds in which the two labels prove that an installer made an object. Webhooks come first, to be deleted first. */
export const USUAL_KINDS: readonly Kind[] = [...WATCHED_KINDS, Secret, ConfigMap, kinds.Certificate, kinds.Issuer];

export interface Installed {
  kind: Kind;
  /** Its metadata, managed fields included. */
  live: KubeObject;
}

export interface Search {
  namespace: string | undefined;
  /** The kinds to list, each for one provider label. */
  among: readonly Pick<Entry, 'apiVersion' | 'kind' | 'label'>[];
}

/** Asks the server for a provider's objects. */
export async function listInstalled(client: Client, { namespace, among }: Search): Promise<Installed[]> {
  const distinct = new Map(among.map((type) => [`${groupKindOf(type)} ${type.label}`, type]));
  const lists = [...distinct.values()].map(async (type) => {
    try {
      const kind = await client.discover(type);
      const labels = { matchLabels: providerLabels(type.label) };
      // From etcd, the server would decode every CRD to filter them. None is ever deleted, so a stale list does no harm.
      const mayBeStale = isKind(type, CustomResourceDefinition);
      return (await client.list(kind, { namespace, labels, metadataOnly: true, mayBeStale })).map((live) => ({
        kind,
        live,
      }));
    } catch (error) {
      if (isKindNotServed(error)) return [];
      throw error;
    }
  });
  return (await Promise.all(lists)).flat();
}

/** The identities of the entries whose objects are as we left them. */
export async function findIntact(
  client: Client,
  namespace: string | undefined,
  entries: Entry[],
): Promise<Set<string>> {
  const held = new Map(entries.map((entry) => [identityOf(entry), entry.held]));
  const installed = await listInstalled(client, { namespace, among: entries });
  const intact = installed.filter(({ live }) => !isDeleting(live) && held.get(identityOf(live)) === ownershipOf(live));
  return new Set(intact.map(({ live }) => identityOf(live)));
}
