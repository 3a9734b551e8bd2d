import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { parseWith } from '@pentad/shared-runtime';
import { UserError } from '@pentad/toolchain/workspace';
import { extract } from 'tar';
import * as z from 'zod';
import { run, scratchFolder } from '../run.ts';
import type { ImageSource } from './inventory.ts';

const ImageConfig = z.object({
  os: z.string(),
  architecture: z.string(),
  config: z.object({ Env: z.array(z.string()).nullish() }).optional(),
});

export async function crane(...args: string[]): Promise<string> {
  return (await run('crane', args)).trim();
}

/** Resolves a tag once, so that every platform is built on what the release records. */
export async function resolveImage(reference: string): Promise<ImageSource> {
  return { reference: reference.replace(/@.*/, ''), digest: await crane('digest', reference) };
}

export function pinned({ reference, digest }: ImageSource): string {
  return `${reference}@${digest}`;
}

/** The environment of an image's build for `platform`. Given a single image, crane would ignore the platform. */
export async function environmentOf(image: ImageSource, platform: string): Promise<string[]> {
  const text = await crane('config', pinned(image), '--platform', platform);
  const { os, architecture, config } = parseWith(ImageConfig, JSON.parse(text), `the config of ${image.reference}`);
  if (!`${platform}/`.startsWith(`${os}/${architecture}/`)) {
    throw new UserError(
      `${image.reference} is built for ${os}/${architecture}, not ${platform}. See PENTAD_PLATFORMS.`,
    );
  }
  return config?.Env ?? [];
}

export async function readFromImage(image: ImageSource, platform: string, file: string): Promise<Buffer> {
  await environmentOf(image, platform);
  await using scratch = await scratchFolder();
  const archive = path.join(scratch.path, 'image.tar');
  await crane('export', pinned(image), archive, '--platform', platform);
  await extract({ file: archive, cwd: scratch.path, filter: (name) => path.posix.join('/', name) === file });
  return await readFile(path.join(scratch.path, file)).catch((cause: unknown) => {
    throw new UserError(`${image.reference} has no file ${file} for ${platform}.`, { cause });
  });
}
