import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { ConfigMap, errorCode, keyOf, type Client, type Draft, type ObjectRef } from '@pentad/shared-runtime';
import { formatBytes, MIB } from '@pentad/shared-runtime/data';
import { COMPRESSED_ANNOTATION } from '../api/names.ts';
import { MAX_BUNDLE_BYTES } from '../render/substitute.ts';
import { unavailable, type ReleaseFiles } from './source.ts';

const MAX_CONFIG_MAP_BYTES = MIB;

/** Reads a release from a ConfigMap: one that a selector chose, or one that keeps a download. */
export async function readRelease(client: Client, ref: ObjectRef): Promise<ReleaseFiles> {
  return unpackRelease(await client.get(ConfigMap, ref));
}

export async function unpackRelease({ metadata, data = {}, binaryData = {} }: ConfigMap): Promise<ReleaseFiles> {
  const subject = `ConfigMap ${keyOf(metadata)}`;
  const required = (value: string | undefined, key: string): string => {
    if (value !== undefined) return value;
    const keys = Object.keys({ ...data, ...binaryData }).join(', ') || 'none';
    throw unavailable(`The ${subject} needs the key ${key}, and has ${keys}`);
  };
  const isCompressed = metadata.annotations?.[COMPRESSED_ANNOTATION] === 'true';
  return {
    metadata: required(data.metadata, 'metadata'),
    components: isCompressed
      ? await decompress(required(binaryData.components, 'components in binaryData'), subject)
      : required(data.components, 'components'),
  };
}

async function decompress(base64: string, subject: string): Promise<string> {
  try {
    return (await promisify(gunzip)(Buffer.from(base64, 'base64'), { maxOutputLength: MAX_BUNDLE_BYTES })).toString();
  } catch (cause) {
    const start = `The components in the ${subject}`;
    if (errorCode(cause) !== 'ERR_BUFFER_TOO_LARGE') throw unavailable(`${start} are not valid gzip`, cause);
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
