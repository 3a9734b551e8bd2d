import { ConfigMap, keyOf, type Client, type KubeObject, type ObjectRef } from '@pentad/shared-runtime';
import { jsonEqual, sha256 } from '@pentad/shared-runtime/data';
import { GROUP } from '../api/names.ts';
import type { Claim } from './owner.ts';

export const HOLDER_LABEL = `${GROUP}/state-of`;

/** Finds what the controller keeps for the objects of one namespace and name. */
export function holderLabels({ metadata }: { metadata: ObjectRef }): Record<string, string> {
  return { [HOLDER_LABEL]: sha256(keyOf(metadata)).slice(0, 40) };
}

export interface StoredClaim extends Claim {
  /** The Secret that held the state, or nothing. */
  secret: string;
  stored: ConfigMap;
}

function parse(stored: ConfigMap): StoredClaim {
  const { mark = '', holder = '', released, secret = '' } = stored.data ?? {};
  return { mark, holder, released: released === 'true', secret, stored };
}

/**
 * The owner of each state, by its lineage, whatever its backend. They are ConfigMaps in the controller's namespace,
 * where no tenant can write them and no tenant's namespace takes them along.
 */
export class Claims {
  readonly #client: Client;
  readonly #namespace: string;

  constructor(client: Client, namespace: string) {
    this.#client = client;
    this.#namespace = namespace;
  }

  async on(lineage: string): Promise<StoredClaim | undefined> {
    const stored = await this.#client.find(ConfigMap, this.#refOf(lineage));
    return stored && parse(stored);
  }

  /** Those of this object and of its earlier namesakes. */
  async of(object: KubeObject): Promise<StoredClaim[]> {
    const labels = { matchLabels: holderLabels(object) };
    return (await this.#client.list(ConfigMap, { namespace: this.#namespace, labels })).map(parse);
  }

  /** Locked to `before`, so that only one of two objects gets a state. An object has one state at a time. */
  async put(
    object: KubeObject,
    claim: { lineage: string; mark: string; released: boolean; secret: string | undefined },
    before: StoredClaim | undefined,
  ): Promise<void> {
    const { lineage, mark, released, secret = '' } = claim;
    const data = { mark, holder: keyOf(object.metadata), released: String(released), secret };
    if (jsonEqual(before?.stored.data, data)) return;
    const metadata = { ...this.#refOf(lineage), labels: holderLabels(object) };
    await this.drop(object, metadata.name);
    if (!before) await this.#client.create(ConfigMap, { metadata, data });
    else
      await this.#client.update(ConfigMap, {
        ...before.stored,
        metadata: { ...before.stored.metadata, ...metadata },
        data,
      });
  }

  async drop(object: KubeObject, except?: string): Promise<void> {
    for (const { stored } of await this.of(object)) {
      if (stored.metadata.name !== except) await this.#client.delete(ConfigMap, stored.metadata, stored.metadata);
    }
  }

  #refOf(lineage: string): { namespace: string; name: string } {
    return { namespace: this.#namespace, name: `tfowner-${sha256(lineage).slice(0, 40)}` };
  }
}
