import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Header } from 'tar';

/** Contents by path. */
export type Files = Record<string, string | Buffer | { linkTo: string }>;

const BLOCK_BYTES = 512;

/** Packs paths exactly as they are given, so that a test can also make an archive that Flux never would. */
export function tarball(files: Files): Promise<Buffer> {
  const blocks = Object.entries(files).flatMap(([name, contents]) => {
    const isFile = typeof contents === 'string' || Buffer.isBuffer(contents);
    const body = Buffer.from(isFile ? contents : '');
    const kind = isFile ? { type: 'File' as const } : { type: 'SymbolicLink' as const, linkpath: contents.linkTo };
    const mode = name.endsWith('.sh') ? 0o755 : 0o644;
    const block = Buffer.alloc(BLOCK_BYTES);
    const header = new Header({ ...kind, path: name, mode, size: body.length, uid: 0, gid: 0, mtime: new Date(0) });
    if (header.encode(block)) throw new Error(`${name} does not fit a plain tar header`);
    return [block, body, Buffer.alloc((BLOCK_BYTES - (body.length % BLOCK_BYTES)) % BLOCK_BYTES)];
  });
  return promisify(gzip)(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK_BYTES)]), { level: 1 });
}

export async function filesIn(folder: string): Promise<Files> {
  const files: Files = {};
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
  for (const file of paths.sort()) files[path.relative(folder, file)] = await readFile(file);
  return files;
}
