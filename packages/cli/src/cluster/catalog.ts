import {
  CATEGORY,
  CustomResourceDefinition,
  defineKind,
  GUIDE_ANNOTATION,
  isForbidden,
  kindGuideSchema,
  parseWith,
  resourceName,
  SetupError,
  type Client,
  type Kind,
  type KindGuide,
} from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

const resourceSchema = z.object({
  resource: z.string(),
  responseKind: z.object({ kind: z.string() }).optional(),
  scope: z.string(),
  shortNames: z.array(z.string()).default([]),
  categories: z.array(z.string()).default([]),
  subresources: z.array(z.object({ subresource: z.string() })).default([]),
});
const discoverySchema = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string().default('') }),
      /** The preferred one comes first. */
      versions: z.array(z.object({ version: z.string(), resources: z.array(resourceSchema).default([]) })),
    }),
  ),
});

export interface KnownKind extends Kind {
  shortNames: string[];
  isPentads: boolean;
  /** It is a provider's or Cluster API's, and has a status. */
  isReported: boolean;
  guide?: KindGuide;
}

/** The kinds that a cluster serves, and what the providers say of theirs. */
export class Catalog {
  readonly kinds: readonly KnownKind[];
  /** The providers' kinds whose CRDs this user may not read. */
  readonly unguided: readonly KnownKind[];

  static async read(client: Client): Promise<Catalog> {
    const kinds = (await Promise.all(['/api', '/apis'].map((path) => discover(client, path)))).flat();
    const own = kinds.filter(({ isPentads }) => isPentads);
    const annotations = await annotationsOf(client, own);
    for (const kind of own) {
      kind.guide = kindGuideSchema.safeParse(tryParseJson(annotations.get(resourceName(kind)) ?? '')).data;
    }
    return new Catalog(kinds);
  }

  constructor(kinds: readonly KnownKind[]) {
    // As between the Cluster of Cluster API and those of Rancher, a bare name means the one that we report on.
    this.kinds = kinds.toSorted((a, b) => Number(b.isReported) - Number(a.isReported));
    this.unguided = kinds.filter(({ isPentads, guide }) => isPentads && !guide);
  }

  get reported(): KnownKind[] {
    return this.kinds.filter(({ isReported }) => isReported);
  }

  get providers(): string[] {
    return [...new Set(this.kinds.flatMap(({ guide }) => guide?.provider ?? []))].sort();
  }

  find({ group, kind }: { group?: string; kind: string }): KnownKind | undefined {
    return this.kinds.find((each) => each.kind === kind && (group ?? each.group) === each.group);
  }

  /** By any name that kubectl takes: `Cluster`, `clusters`, `tf` or `machines.cluster.x-k8s.io`. */
  named(typed: string): KnownKind {
    const [name = '', ...rest] = typed.toLowerCase().split('.');
    const found = this.kinds.find(
      ({ kind, plural, shortNames, group }) =>
        [kind.toLowerCase(), plural, ...shortNames].includes(name) && (rest.length === 0 || rest.join('.') === group),
    );
    if (!found) throw new SetupError(`the cluster has no kind "${typed}"`);
    return found;
  }

  /** The conditions of this kind that show trouble when False, whichever provider sets them. */
  conditionsOf(kind: KnownKind): string[] {
    return this.kinds.flatMap((declarer) =>
      (declarer.guide?.conditions ?? [])
        .filter(({ on = declarer }) => on.group === kind.group && on.kind === kind.kind)
        .map(({ type }) => type),
    );
  }
}

async function discover(client: Client, path: string): Promise<KnownKind[]> {
  const reply = await client.request({ method: 'GET', path, accept: AGGREGATED, resource: 'its list of kinds' });
  const { items } = parseWith(discoverySchema, reply, 'the list of kinds, which needs Kubernetes 1.30 or later,');
  return items.flatMap(({ metadata: { name: group }, versions }) => {
    const kinds = new Map<string, KnownKind>();
    for (const { version, resources } of versions) {
      for (const { resource: plural, responseKind, scope, shortNames, categories, subresources } of resources) {
        if (!responseKind || kinds.has(plural)) continue;
        const apiVersion = group ? `${group}/${version}` : version;
        const isPentads = categories.includes(CATEGORY);
        const isRelated = isPentads || group === Cluster.group || group.endsWith(`.${Cluster.group}`);
        kinds.set(plural, {
          ...defineKind({ apiVersion, kind: responseKind.kind, plural, namespaced: scope === 'Namespaced' }),
          shortNames,
          isPentads,
          isReported: isRelated && subresources.some(({ subresource }) => subresource === 'status'),
        });
      }
    }
    return [...kinds.values()];
  });
}

/** One list where that is allowed. A tenant's role may name single CRDs instead. */
async function annotationsOf(client: Client, kinds: readonly Kind[]): Promise<Map<string, string | undefined>> {
  const unlessForbidden = (error: unknown): undefined => {
    if (!isForbidden(error)) throw error;
  };
  const one = (kind: Kind): Promise<CustomResourceDefinition | undefined> =>
    client.find(CustomResourceDefinition, { name: resourceName(kind) }).catch(unlessForbidden);
  const listed = await client
    .list(CustomResourceDefinition, { metadataOnly: true, mayBeStale: true })
    .catch(unlessForbidden);
  const crds = (listed ?? (await Promise.all(kinds.map(one)))).flatMap((crd) => crd ?? []);
  return new Map(crds.map(({ metadata }) => [metadata.name, metadata.annotations?.[GUIDE_ANNOTATION]]));
}
