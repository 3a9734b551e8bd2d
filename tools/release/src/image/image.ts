import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { ImageProgram, Provider } from '@pentad/shared-runtime';
import { buildPackage } from '@pentad/toolchain/bundle';
import { packageDirectory, ROOT } from '@pentad/toolchain/workspace';
import { tarOf, type Files } from '../files.ts';
import { scratchFolder } from '../run.ts';
import type { ImageRecipe } from '../settings.ts';
import { crane, environmentOf, pinned, readFromImage, resolveImage } from './crane.ts';
import { ingredientsOf, sbomOf, thirdPartyNotices, type ImageSource } from './inventory.ts';

const USER = '65532:65532';
const PROGRAMS = 'usr/local/bin';
/** Distroless keeps Node here and off its PATH. */
const DISTROLESS_BIN = '/nodejs/bin';

export interface Destination {
  repository: string;
  /** More OCI labels, without the `org.opencontainers.image.` that starts each. */
  labels?: Record<string, string | undefined>;
}

export interface PushedImage extends ImageSource {
  base: ImageSource;
  sbom: string;
}

interface Plan {
  target: string;
  entry: string;
  base: ImageSource;
  programs: (ImageProgram & { source: ImageSource })[];
  files: Files;
  labels: Record<string, string | undefined>;
}

/** Builds a bundle onto its base for each platform, and pushes the index. The same inputs give the same digest. */
export async function pushImage(
  provider: Provider,
  recipe: ImageRecipe,
  destination: Destination,
): Promise<PushedImage> {
  const { name, entry } = recipe;
  const base = await resolveImage(recipe.base);
  const programs = await Promise.all(
    recipe.programs.map(async (program) => ({ ...program, source: await resolveImage(program.image) })),
  );
  const ingredients = await ingredientsOf(provider, entry);
  const sbom = sbomOf({ name, version: provider.version }, ingredients, [
    base,
    ...programs.map(({ source }) => source),
  ]);
  await buildPackage(packageDirectory(provider.name));
  const files = {
    [`app/${entry}.mjs`]: await readFile(path.join(packageDirectory(provider.name), 'dist', `${entry}.mjs`)),
    'app/LICENSE': await readFile(path.join(ROOT, 'LICENSE')),
    'app/THIRD-PARTY-NOTICES': thirdPartyNotices(ingredients),
    'app/sbom.cdx.json': sbom,
  };
  const labels = {
    title: name,
    description: provider.description,
    version: provider.version,
    licenses: 'Apache-2.0',
    'base.name': base.reference,
    'base.digest': base.digest,
    ...destination.labels,
  };
  const target = `${destination.repository}/${name}`;
  const manifests = [];
  for (const platform of recipe.platforms) {
    manifests.push('--manifest', await pushPlatform({ target, entry, base, programs, files, labels }, platform));
  }
  const reference = `${target}:v${provider.version}`;
  await crane('index', 'append', ...manifests, '--tag', reference);
  return { ...(await resolveImage(reference)), base, sbom };
}

/** Pushes by digest, and returns that reference. */
async function pushPlatform({ target, entry, base, programs, files, labels }: Plan, platform: string): Promise<string> {
  const basePath = (await environmentOf(base, platform)).find((line) => line.startsWith('PATH='));
  const layer = { ...files };
  for (const program of programs) {
    layer[`${PROGRAMS}/${program.name}`] = await readFromImage(program.source, platform, program.path);
  }
  await using scratch = await scratchFolder();
  const archive = path.join(scratch.path, 'layer.tar');
  await writeFile(
    archive,
    tarOf(layer, (name) => name.startsWith(PROGRAMS)),
  );
  const labelFlags = Object.entries(labels).flatMap(([key, value]) =>
    value ? [`--label=${asCsvField(`org.opencontainers.image.${key}=${value}`)}`] : [],
  );
  return await crane(
    'mutate',
    pinned(base),
    `--platform=${platform}`,
    `--append=${archive}`,
    `--entrypoint=node,/app/${entry}.mjs`,
    `--env=${basePath ?? `PATH=/${PROGRAMS}:/usr/bin:/bin`}:${DISTROLESS_BIN}`,
    `--user=${USER}`,
    ...labelFlags,
    `--repo=${target}`,
  );
}

/** crane reads a label with one `=` as it is, and one with more as a line of CSV. */
function asCsvField(label: string): string {
  return label.split('=').length > 2 ? `"${label.replaceAll('"', '""')}"` : label;
}
