import { CustomResourceDefinition } from '../api/builtin.ts';
import { resourceName, type Kind } from '../api/kind.ts';
import type { KubeObject, ObjectRef } from '../api/object.ts';
import { withConversionWebhook, type Resource } from '../api/resource.ts';
import { isKindNotServed } from '../client/api-error.ts';
import type { Client, ListOptions } from '../client/client.ts';
import { convert } from '../webhook/conversion.ts';

/** A cluster that still runs the program which a provider replaces. It can only be read. */
export class Survey {
  readonly #client: Client;
  readonly #namespace: string | undefined;
  readonly #objects = new Map<Resource, KubeObject[]>();

  constructor(client: Client, namespace: string | undefined) {
    this.#client = client;
    this.#namespace = namespace;
  }

  /** Empty if the cluster lacks the kind. */
  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    try {
      return await this.#client.list(kind, { namespace: kind.namespaced ? this.#namespace : undefined, ...options });
    } catch (error) {
      if (!isKindNotServed(error)) throw error;
      return [];
    }
  }

  async find<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    try {
      return await this.#client.find(kind, ref);
    } catch (error) {
      if (!isKindNotServed(error)) throw error;
      return undefined;
    }
  }

  /** Gets a path from a Service in the cluster, through the API server. `name` may end in `:<port>`. */
  fromService(
    { namespace = '', name }: ObjectRef,
    path: string,
    signal: AbortSignal,
  ): Promise<AsyncIterable<Uint8Array>> {
    const proxy = `/api/v1/namespaces/${namespace}/services/${name}/proxy${path}`;
    return this.#client.stream({ method: 'GET', path: proxy, resource: 'services/proxy', accept: '*/*', signal });
  }

  crdOf(kind: Kind): Promise<CustomResourceDefinition | undefined> {
    return this.find(CustomResourceDefinition, { name: resourceName(kind) });
  }

  /** Every object of one of the provider's kinds, in the provider's version, whichever version the cluster stores. */
  async stored<T extends KubeObject>(resource: Resource<T>): Promise<T[]> {
    if (!this.#objects.has(resource)) {
      const version = (await this.crdOf(resource))?.spec.versions.find(({ storage }) => storage)?.name ?? '';
      const kind = { ...resource, version, apiVersion: `${resource.group}/${version}` };
      const objects = versionsOf(resource).includes(version) ? await this.list(kind) : [];
      this.#objects.set(
        resource,
        objects.map((object) => convert(resource, object, resource.apiVersion)),
      );
    }
    return this.#objects.get(resource) as T[];
  }

  /** Those of them that the provider can read. The runtime reports the rest. */
  async objects<T extends KubeObject>(resource: Resource<T>): Promise<T[]> {
    return (await this.stored(resource)).filter((object) => resource.schema?.safeParse(object).success);
  }
}

export function versionsOf(resource: Resource): string[] {
  const { definition } = withConversionWebhook(resource);
  return [...(definition.olderVersions ?? []), definition].map(({ version }) => version);
}
