import { connectCommand, SetupError, type Client, type KubeObject, type ObjectRef } from '@pentad/shared-runtime';
import manifest from '../../package.json' with { type: 'json' };
import { Catalog, type KnownKind } from './catalog.ts';

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

export interface Session {
  client: Client;
  catalog: Catalog;
  /** As kubectl would choose it. */
  namespace: string;
}

/** An object with its kind. */
export interface Found {
  kind: KnownKind;
  object: KubeObject;
}

export async function openSession(flags: ClusterFlags): Promise<Session> {
  const { client, cluster } = await connectCommand({ name: 'pentad', version: manifest.version }, flags);
  return { client, catalog: await Catalog.read(client), namespace: flags.namespace ?? cluster.namespace ?? 'default' };
}

/** Reads `KIND/NAME`. */
export function targetOf({ catalog, namespace }: Session, typed: string): { kind: KnownKind; ref: ObjectRef } {
  const [, kindName, name] = /^([^/]+)\/([^/]+)$/.exec(typed) ?? [];
  if (!kindName || !name) throw new SetupError(`"${typed}" is not of the form KIND/NAME, such as cluster/prod`);
  const kind = catalog.named(kindName);
  return { kind, ref: { namespace: kind.namespaced ? namespace : undefined, name } };
}
