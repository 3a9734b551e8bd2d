import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { errorCode, keyOf, type ConfigMap, type Draft } from '@pentad/shared-runtime';
import { formatBytes, MIB } from '@pentad/shared-runtime/data';
import { COMPRESSED_ANNOTATION } from '../api/names.ts';
import { MAX_BUNDLE_BYTES } from '../render/substitute.ts';
import { unavailable, type ReleaseFiles } from './source.ts';

const MAX_CONFIG_MAP_BYTES = MIB;

/** A release whose components are unpacked only when there is room for them. */
export interface PackedRelease {
  metadata: string;
  /** `undefined` if they are larger than `maxBytes`. */
  components(maxBytes?: number): Promise<string | undefined>;
}

/** Reads a release from a ConfigMap: one that a selector chose, or one that keeps a download. */
export function releaseIn({ metadata, data = {}, binaryData = {} }: ConfigMap): PackedRelease {
  const subject = `ConfigMap ${keyOf(metadata)}`;
  const required = (value: string | undefined, key: string): string => {
    if (value !== undefined) return value;
    const keys = Object.keys({ ...data, ...binaryData }).join(', ') || 'none';
    throw unavailable(`The ${subject} needs the key ${key}, and has ${keys}`);
  };
  const isCompressed = metadata.annotations?.[COMPRESSED_ANNOTATION] === 'true';
  const metadataFile = required(data.metadata, 'metadata');
  const stored = isCompressed
    ? required(binaryData.components, 'components in binaryData')
    : required(data.components, 'components');
  return {
    metadata: metadataFile,
    async components(maxBytes = Infinity) {
      if (isCompressed) return decompress(stored, subject, maxBytes);
      return stored.length > maxBytes ? undefined : stored;
    },
  };
}

async function decompress(base64: string, subject: string, maxBytes: number): Promise<string | undefined> {
  const maxOutputLength = Math.min(maxBytes, MAX_BUNDLE_BYTES);
  try {
    return (await promisify(gunzip)(Buffer.from(base64, 'base64'), { maxOutputLength })).toString();
  } catch (cause) {
    const start = `The components in the ${subject}`;
    if (errorCode(cause) !== 'ERR_BUFFER_TOO_LARGE') throw unavailable(`${start} are not valid gzip`, cause);
    if (maxBytes < MAX_BUNDLE_BYTES) return undefined;
    throw unavailable(`${start} unpack to more than the limit of ${formatBytes(MAX_BUNDLE_BYTES)}`);
  }
}

/** The contents of a ConfigMap for a release, compressed if it would not fit otherwise. */
export async function packRelease({ metadata, components }: ReleaseFiles): Promise<Draft<ConfigMap>> {
  const fits = (content: string | Buffer): boolean =>
    Buffer.byteLength(metadata) + Buffer.byteLength(content) <= MAX_CONFIG_MAP_BYTES;
  if (fits(components)) return { metadata: {}, data: { metadata, components } };
  const packed = await promisify(gzip)(components);
  if (!fits(packed)) {
    throw unavailable(
      `Even compressed, the components exceed a ConfigMap's limit of ${formatBytes(MAX_CONFIG_MAP_BYTES)}`,
    );
  }
  return {
    metadata: { annotations: { [COMPRESSED_ANNOTATION]: 'true' } },
    data: { metadata },
    binaryData: { components: packed.toString('base64') },
  };
}
