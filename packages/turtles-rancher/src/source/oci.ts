import { createHash } from 'node:crypto';
import { parseWith } from '@pentad/shared-runtime';
import * as z from 'zod';
import { OciSession } from './oci-session.ts';
import {
  isVersion,
  jsonOf,
  METADATA_FILE,
  needsVersion,
  unavailable,
  type RemoteSource,
  type SourceContext,
} from './source.ts';

const REFERENCE = /^(https?:\/\/)?([\w.:[\]-]+)\/([a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]*))?(?:@(sha256:[0-9a-f]{64}))?$/;
const MANIFEST_TYPES = [
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
].join(', ');
const MAX_MANIFESTS = 16;
const TITLE = 'org.opencontainers.image.title';

const descriptorSchema = z.object({
  digest: z.string().regex(/^sha(256|512):[0-9a-f]+$/),
  annotations: z.record(z.string(), z.string()).optional(),
});
type Descriptor = z.output<typeof descriptorSchema>;
/** A manifest has layers, and an index has manifests. */
const manifestSchema = z.object({
  layers: z.array(descriptorSchema).default([]),
  manifests: z.array(descriptorSchema).default([]),
});

export interface OciContext extends SourceContext {
  provider: { type: string; name: string };
}

/** An artifact whose layers are plain files, as `oras push` makes it. */
export function ociSource(reference: string, context: OciContext): RemoteSource {
  const [, scheme = 'https://', host, repository, tag, digest] =
    REFERENCE.exec(reference.replace(/^oci:\/\//, '')) ?? [];
  if (!host || !repository) throw unavailable('spec.fetchConfig.oci is not [http://]host[:port]/repository[:tag]');
  const origin = scheme + (host === 'docker.io' ? 'registry-1.docker.io' : host);
  // A tag cannot hold a plus.
  const target = (version: string): string => digest ?? tag ?? version.replace('+', '_');
  const address = (version: string): string => `${origin}/${repository}:${target(version)}`;
  return {
    defaultVersion() {
      if (!tag || !isVersion(tag)) throw needsVersion(reference);
      return tag;
    },
    address,
    async download(version) {
      const session = new OciSession(origin, repository, context);
      const subject = `the artifact ${address(version)}`;
      const layers = await layersOf(session, target(version), subject);
      const read = async (titles: string[]): Promise<string> => {
        const [layer] = titles.flatMap((title) => layers.filter(({ annotations }) => annotations?.[TITLE] === title));
        if (!layer) throw unavailable(`None of the files ${titles.join(', ')} is in ${subject}`);
        return verified(await session.read(`blobs/${layer.digest}`), layer.digest).toString();
      };
      const titles = titlesOf(context.provider, version);
      return { metadata: await read(titles.metadata), components: await read(titles.components) };
    },
  };
}

async function layersOf(session: OciSession, target: string, subject: string): Promise<Descriptor[]> {
  const layers: Descriptor[] = [];
  const references = [target];
  for (const reference of references) {
    if (references.length > MAX_MANIFESTS)
      throw unavailable(`${subject} has more than the limit of ${MAX_MANIFESTS} manifests`);
    const body = await session.read(`manifests/${reference}`, MANIFEST_TYPES);
    const isDigest = reference.includes(':');
    const found = parseWith(manifestSchema, jsonOf(isDigest ? verified(body, reference) : body, subject), subject);
    layers.push(...found.layers);
    references.push(...found.manifests.map(({ digest }) => digest));
  }
  return layers;
}

/** Most specific first. clusterctl hyphenates two of the types, and its repositories are often pushed as they are. */
function titlesOf(provider: OciContext['provider'], version: string): { metadata: string[]; components: string[] } {
  const type = provider.type.toLowerCase();
  const exact = `${type}-${provider.name}-${version}`;
  const prefixes = new Set([exact, type, type.replace(/^(control|runtime)/, '$1-')]);
  return {
    metadata: [`${exact}-${METADATA_FILE}`, METADATA_FILE],
    components: [...[...prefixes].map((prefix) => `${prefix}-components.yaml`), 'components.yaml'],
  };
}

function verified(content: Buffer, digest: string): Buffer {
  const [algorithm = '', expected] = digest.split(':');
  if (createHash(algorithm).update(content).digest('hex') === expected) return content;
  throw new Error(`the registry sent other content than ${digest}`);
}
