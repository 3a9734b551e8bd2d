import type { Provider } from '@pentad/shared-runtime';
import { ROOT } from '@pentad/toolchain/workspace';
import { pushArtifact } from './clusterctl/artifact.ts';
import { formatJson, writeFiles } from './files.ts';
import { environmentOf, resolveImage } from './image/crane.ts';
import { pushImage } from './image/image.ts';
import type { ImageSource } from './image/inventory.ts';
import { packageProvider, writeChecksums, type PackageOptions } from './package.ts';
import { run } from './run.ts';
import { imageRecipes } from './settings.ts';

export interface Published {
  images: (ImageSource & { base: ImageSource })[];
  chart: ImageSource;
  clusterctl: ImageSource;
}

/** Packages a provider and pushes its images, then the chart and the clusterctl artifact that refer to them. */
export async function publishProvider(
  provider: Provider,
  options: PackageOptions,
  env: NodeJS.ProcessEnv,
): Promise<Published> {
  const { name, version } = provider;
  const { repository } = options;
  const recipes = imageRecipes(provider, env);
  // Before the build, which is slow.
  for (const { base, platforms } of recipes) {
    const image = await resolveImage(base);
    for (const platform of platforms) await environmentOf(image, platform);
  }
  const packaged = await packageProvider(provider, options);
  const revision = (await run('git', ['rev-parse', 'HEAD'], { cwd: ROOT })).trim();

  const images = [];
  for (const recipe of recipes) {
    const { sbom, ...image } = await pushImage(provider, recipe, {
      repository,
      labels: { revision, source: env.PENTAD_SOURCE_URL },
    });
    await writeFiles(packaged.assets, { [`${recipe.name}.cdx.json`]: sbom });
    images.push(image);
  }

  await run('helm', [
    'push',
    packaged.chart,
    `oci://${repository}/charts`,
    ...(isLoopback(repository) ? ['--plain-http'] : []),
  ]);
  const chart = await resolveImage(`${repository}/charts/${name}:${version}`);
  const reference = `${repository}/clusterctl/${name}:v${version}`;
  const published = { images, chart, clusterctl: { reference, digest: await pushArtifact(packaged.files, reference) } };
  await writeFiles(packaged.assets, { 'digests.json': formatJson(published) });
  await writeChecksums(packaged.assets);
  return published;
}

/** crane speaks plain HTTP to these by itself; Helm has to be told. */
function isLoopback(repository: string): boolean {
  return /^(localhost|127\.0\.0\.1):\d+(\/|$)/.test(repository);
}
