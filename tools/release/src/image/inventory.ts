import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { parseWith, type Provider } from '@pentad/shared-runtime';
import { sortedBy } from '@pentad/shared-runtime/data';
import { packageDirectory, ROOT, UserError } from '@pentad/toolchain/workspace';
import { build } from 'esbuild';
import * as z from 'zod';
import { formatJson } from '../files.ts';

const PackageJson = z.object({
  name: z.string(),
  version: z.string(),
  license: z.string().optional().catch(undefined),
  pentad: z.object({ entries: z.record(z.string(), z.string()).optional() }).optional(),
});

/** A package that has code in a bundle. */
export interface Ingredient {
  name: string;
  version: string;
  license?: string;
  notices: string[];
}

/** An image that the built one takes files from. */
export interface ImageSource {
  reference: string;
  digest: string;
}

async function readPackage(directory: string): Promise<z.output<typeof PackageJson>> {
  const file = path.join(directory, 'package.json');
  return parseWith(PackageJson, JSON.parse(await readFile(file, 'utf8')), file);
}

/** Asks the bundler, not the lockfile: most of what is installed never reaches a bundle. */
export async function ingredientsOf({ name }: Pick<Provider, 'name'>, entry: string): Promise<Ingredient[]> {
  const directory = packageDirectory(name);
  const sources: Record<string, string> = { main: 'src/main.ts', ...(await readPackage(directory)).pentad?.entries };
  const source = sources[entry];
  if (source === undefined) throw new UserError(`${name} has no "${entry}" under pentad.entries in its package.json.`);
  const { metafile } = await build({
    entryPoints: [path.join(directory, source)],
    absWorkingDir: ROOT,
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
    metafile: true,
    logLevel: 'silent',
  });
  const folders = Object.values(metafile.outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([file]) => /^(?:.*node_modules\/(?:@[^/]+\/)?[^/]+|packages\/[^/]+)/.exec(file) ?? []);
  const found = await Promise.all([...new Set(folders)].map((folder) => readIngredient(path.join(ROOT, folder))));
  const unique = new Map(found.map((item) => [`${item.name}@${item.version}`, item]));
  return sortedBy(unique, ([key]) => key).map(([, item]) => item);
}

async function readIngredient(directory: string): Promise<Ingredient> {
  const { name, version, license } = await readPackage(directory);
  const entries = await readdir(directory, { withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name));
  const names = files.map((file) => file.name).sort();
  return {
    name,
    version,
    license,
    notices: await Promise.all(names.map((file) => readFile(path.join(directory, file), 'utf8'))),
  };
}

/** The licence texts that must travel with the bundled code. */
export function thirdPartyNotices(ingredients: readonly Ingredient[]): string {
  return ingredients
    .filter(({ name }) => !name.startsWith('@pentad/'))
    .map(({ name, version, license = 'no licence stated', notices }) =>
      [`${name} ${version} (${license})`, ...notices].join('\n\n'),
    )
    .join(`\n${'-'.repeat(80)}\n`);
}

/** CycloneDX, with no timestamp or serial number, which would change the image's digest. */
export function sbomOf(
  subject: { name: string; version: string },
  ingredients: readonly Ingredient[],
  images: readonly ImageSource[],
): string {
  return formatJson({
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: { type: 'container', name: subject.name, version: subject.version } },
    components: [
      ...images.map(({ reference, digest }) => ({ type: 'container', name: reference, version: digest })),
      ...ingredients.map(({ name, version, license }) => ({
        type: 'library',
        name,
        version,
        purl: `pkg:npm/${name.replace('@', '%40')}@${version}`,
        licenses: license === undefined ? undefined : [{ expression: license }],
      })),
    ],
  });
}
