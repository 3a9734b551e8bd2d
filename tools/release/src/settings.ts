import path from 'node:path';
import type { CompanionImage, ImageProgram, Provider } from '@pentad/shared-runtime';
import { ROOT, UserError } from '@pentad/toolchain/workspace';

/** Stands in until `PENTAD_REPOSITORY` is set. It names no one's registry, so nothing foreign can be pulled. */
export const PLACEHOLDER_REPOSITORY = 'localhost/pentad';

export const OWN_PLATFORM = process.arch === 'arm64' ? 'linux/arm64' : 'linux/amd64';

/** Distroless has no tag for one version of Node, so the Node that the tests use comes from its makers' image. */
const DISTROLESS = 'gcr.io/distroless/cc-debian13:nonroot';
const TESTED_NODE = {
  name: 'node',
  image: `docker.io/library/node:${process.versions.node}-bookworm-slim`,
  path: '/usr/local/bin/node',
};
const REPOSITORY = /^(localhost|[\w-]+(\.[\w-]+)+|[\w-]+(?=:))(:\d+)?(\/[a-z0-9]+([._-]+[a-z0-9]+)*)*$/;

/** What goes into one image. */
export interface ImageRecipe {
  name: string;
  entry: string;
  base: string;
  programs: ImageProgram[];
  platforms: string[];
}

export function repositorySetting(env: NodeJS.ProcessEnv): string | undefined {
  const repository = setting(env, 'repository')?.replace(/\/$/, '');
  if (repository === undefined || REPOSITORY.test(repository)) return repository;
  throw new UserError(
    `PENTAD_REPOSITORY is "${repository}". It must be a registry's host and a lower-case path, with no scheme or tag.`,
  );
}

/** npm runs a script in the checkout, so a relative `--output` counts from where the user typed it. */
export function outputFolder(given: string | undefined, env: NodeJS.ProcessEnv): string {
  return given === undefined ? path.join(ROOT, 'dist') : path.resolve(env.INIT_CWD ?? '.', given);
}

export function companionName(provider: Provider, { entry }: CompanionImage): string {
  return `${provider.name}-${entry}`;
}

/** The controller's image first, then its companions. */
export function imageRecipes(provider: Provider, env: NodeJS.ProcessEnv): ImageRecipe[] {
  const platforms = (setting(env, 'platforms') ?? 'linux/amd64,linux/arm64').split(',').map((text) => text.trim());
  const sourced = (program: ImageProgram): ImageProgram => ({
    ...program,
    image: setting(env, `${program.name}-image`) ?? program.image,
  });
  const companions = (provider.install.images ?? []).map((image) => ({
    name: companionName(provider, image),
    entry: image.entry,
    base: setting(env, `${image.entry}-base-image`) ?? image.base,
    programs: (image.programs ?? []).map(sourced),
    platforms,
  }));
  const base = setting(env, 'base-image');
  const programs = base === undefined ? [sourced(TESTED_NODE)] : [];
  return [{ name: provider.name, entry: 'main', base: base ?? DISTROLESS, programs, platforms }, ...companions];
}

/** Empty counts as unset, which is how a workflow passes a variable that has no value. */
function setting(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const value = env[`PENTAD_${name.toUpperCase().replaceAll('-', '_')}`];
  return value === '' ? undefined : value;
}
