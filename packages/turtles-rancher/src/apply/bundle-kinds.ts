import {
  CustomResourceDefinition,
  defineKind,
  groupOf,
  isKindNotServed,
  parseWith,
  type Client,
  type Kind,
} from '@pentad/shared-runtime';
import * as z from 'zod';
import { typeOf } from '../render/jobs.ts';
import { CERT_MANAGER_GROUP } from '../render/kinds.ts';
import { describeManifest, groupKindOf, isKind, type Manifest } from '../render/manifest.ts';

const definitionSchema = z.object({
  group: z.string(),
  scope: z.string(),
  names: z.object({ kind: z.string(), plural: z.string() }),
});
type Definition = z.output<typeof definitionSchema>;

/** Where the objects of a bundle live: by its own CRDs, which may not be installed yet, and else by discovery. */
export class BundleKinds {
  readonly #defined = new Map<string, Definition>();
  readonly #kinds = new Map<string, Kind | undefined>();

  static async resolve(client: Client, objects: readonly Manifest[]): Promise<BundleKinds> {
    const kinds = new BundleKinds();
    for (const crd of objects.filter((object) => isKind(object, CustomResourceDefinition))) {
      const definition = parseWith(definitionSchema, crd.spec, describeManifest(crd));
      kinds.#defined.set(`${definition.names.kind}.${definition.group}`, definition);
    }
    for (const object of objects) {
      if (!kinds.#kinds.has(typeOf(object))) kinds.#kinds.set(typeOf(object), await kinds.#lookUp(client, object));
    }
    return kinds;
  }

  /** A kind that nobody serves is refused later, if it is still there: rendering may drop it. */
  get clusterScoped(): string[] {
    return [...this.#kinds].filter(([, kind]) => kind?.namespaced === false).map(([type]) => type);
  }

  isDefinedHere(object: Manifest): boolean {
    return this.#defined.has(groupKindOf(object));
  }

  of(object: Manifest): Kind {
    const kind = this.#kinds.get(typeOf(object));
    if (kind) return kind;
    const advice = groupOf(object.apiVersion) === CERT_MANAGER_GROUP ? 'install cert-manager' : 'install its CRD';
    throw new Error(`the cluster does not serve ${typeOf(object)}, for ${object.metadata.name}: ${advice}`);
  }

  async #lookUp(client: Client, object: Manifest): Promise<Kind | undefined> {
    const definition = this.#defined.get(groupKindOf(object));
    if (definition) {
      const { names, scope } = definition;
      return defineKind({ apiVersion: object.apiVersion, ...names, namespaced: scope === 'Namespaced' });
    }
    try {
      return await client.discover(object);
    } catch (error) {
      if (isKindNotServed(error)) return undefined;
      throw error;
    }
  }
}
