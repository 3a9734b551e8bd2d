import { createHash, type Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, open, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { formatBytes, MIB, sha256 } from '@pentad/shared-runtime/data';
import { entries, type ReadEntry } from 'tar';
import type { ArtifactChunk } from '../protocol/messages.ts';
import { isInside } from './paths.ts';

/** A hash of each extracted file, by its absolute path. */
export type FileHashes = Map<string, string>;

export interface Tree {
  root: string;
  files: FileHashes;
  size: number;
}

const MAX_ENTRIES = 100_000;
const MAX_MANIFEST_BYTES = MIB;
const FILE_TYPES = ['File', 'OldFile', 'ContiguousFile'];

/** Writes an artifact to `file`, and returns its digest if that is the one announced. */
export async function receiveArtifact(chunks: AsyncIterable<ArtifactChunk>, file: string): Promise<string> {
  await using output = await open(file, 'w', 0o600);
  let expected = '';
  let hash: Hash | undefined;
  for await (const { digest, data } of chunks) {
    expected ||= digest;
    hash ??= hashFor(expected);
    hash.update(data);
    await output.appendFile(data);
  }
  const actual = `${expected.slice(0, expected.indexOf(':'))}:${hash?.digest('hex') ?? ''}`;
  if (actual !== expected) throw new Error(`the artifact's digest is ${actual}, but its source says ${expected}`);
  return expected;
}

function hashFor(digest: string): Hash {
  const algorithm = /^(sha1|sha256|sha384|sha512):/.exec(digest)?.[1];
  if (!algorithm) throw new Error(`the artifact's digest "${digest}" is none of sha1, sha256, sha384 and sha512`);
  return createHash(algorithm);
}

/** Extracts files and folders, which is all that Flux packs. With no links, no later write can be led outside. */
export async function extractArtifact(file: string, root: string, maxBytes: number): Promise<Tree> {
  const hashes: FileHashes = new Map();
  let [count, size] = [0, 0];
  await mkdir(root, { recursive: true });
  for await (const entry of entries(createReadStream(file), { strict: true, maxDecompressionRatio: Infinity })) {
    const target = path.resolve(root, entry.path);
    if (path.isAbsolute(entry.path) || !isInside(root, target)) {
      throw new Error(`the artifact holds the path "${entry.path}", which leaves the archive`);
    }
    if (++count > MAX_ENTRIES) throw new Error(`the artifact holds more than the limit of ${MAX_ENTRIES} entries`);
    if ((size += entry.size) > maxBytes) {
      throw new Error(`the extracted artifact is larger than the limit of ${formatBytes(maxBytes)}`);
    }
    if (entry.type === 'Directory') await mkdir(target, { recursive: true });
    else if (FILE_TYPES.includes(entry.type)) hashes.set(target, await extractFile(entry, target));
    else throw new Error(`the artifact's "${entry.path}" is a ${entry.type}; only files and folders are allowed`);
  }
  return { root, files: hashes, size };
}

/** These files of an artifact that has been extracted before, unless they add up to more than `maxBytes`. */
export async function readFiles(
  archive: string,
  names: ReadonlySet<string>,
  maxBytes: number,
): Promise<{ name: string; mode: number; base64: string }[] | undefined> {
  const files = [];
  let size = 0;
  for await (const entry of entries(createReadStream(archive), { strict: true, maxDecompressionRatio: Infinity })) {
    const name = path.normalize(entry.path);
    if (!names.has(name)) continue;
    if ((size += entry.size) > maxBytes) return undefined;
    files.push({ name, mode: modeOf(entry), base64: Buffer.from(await entry.bytes()).toString('base64') });
  }
  return files;
}

function modeOf({ mode = 0 }: ReadEntry): number {
  return mode & 0o111 ? 0o755 : 0o644;
}

async function extractFile(entry: ReadEntry, target: string): Promise<string> {
  const mode = modeOf(entry);
  await mkdir(path.dirname(target), { recursive: true });
  if (/\.ya?ml$/.test(target) && entry.size <= MAX_MANIFEST_BYTES) {
    const contents = Buffer.from(await entry.bytes());
    await writeFile(target, contents, { mode });
    // A manifest may lie beside its module, and approving a plan there must not count as changing the module.
    return sha256(contents.toString('latin1').replace(/^[ \t]*approvePlan:.*(\r?\n|$)/gm, ''));
  }
  const hash = createHash('sha256');
  await using output = await open(target, 'w', mode);
  for await (const chunk of entry.body) {
    hash.update(chunk);
    await output.appendFile(chunk);
  }
  return hash.digest('hex');
}
