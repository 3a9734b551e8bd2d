import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { MIB } from '@pentad/shared-runtime/data';
import { entries, Header, Pax } from 'tar';

const BLOCK = 512;
const MAX_UNPACKED_BYTES = 4 * MIB;

/** A gzipped tar of one file. */
export function pack({ directory, name, text }: { directory: string; name: string; text: string }): Buffer {
  const body = Buffer.from(text);
  const fields = { path: path.posix.join('/', directory, name).slice(1), size: body.length, mtime: new Date(0) };
  const header = Buffer.alloc(BLOCK);
  const needsPax = new Header({ ...fields, type: 'File', mode: 0o644 }).encode(header);
  const padding = Buffer.alloc(((BLOCK - (body.length % BLOCK)) % BLOCK) + 2 * BLOCK);
  return gzipSync(Buffer.concat([...(needsPax ? [new Pax(fields).encode()] : []), header, body, padding]));
}

/** The text of the archive's files with this ending, or `undefined` if it is not a small gzipped tar. */
export async function terraformTextIn(archive: Buffer, ending = '.tf'): Promise<string | undefined> {
  const files = [];
  try {
    for await (const entry of entries(gunzipSync(archive, { maxOutputLength: MAX_UNPACKED_BYTES }))) {
      if (entry.path.endsWith(ending)) files.push(await entry.text());
    }
    return files.join('\n');
  } catch {
    return undefined;
  }
}
