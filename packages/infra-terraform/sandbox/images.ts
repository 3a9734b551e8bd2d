import { mkdir, readdir, realpath, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Image } from '@pentad/simulator-kubelet';
import { BRIEF_CLI, CODE_CACHE, QUICK_NODE, type Sandbox } from '@pentad/sandbox';
import { findProgram } from '@pentad/toolchain/command';
import { BUNDLE } from '../src/api/runner-pod.ts';

export const RUNNER_IMAGE = 'sandbox.invalid/infra-terraform-runner';
/** Like a user's own image, it has the CLI but neither our runner nor Node. */
export const CLI_IMAGE = 'sandbox.invalid/tofu';

const REGISTRIES = ['registry.opentofu.org', 'registry.terraform.io'];

export interface ImageOptions {
  /** A folder that they all share with the host. */
  world: string;
  /** For a controller that the sandbox did not install: the image that its Deployment names, and the bundle in it. */
  runnerImage?: string;
  runnerBundle?: string;
}

/** The images that runner Pods can have. */
export async function imagesOf(
  sandbox: Sandbox,
  { world, runnerImage = RUNNER_IMAGE, runnerBundle = sandbox.bundle('infra-terraform', 'runner') }: ImageOptions,
): Promise<{ images: Record<string, Image>; cliConfig: string }> {
  const folder = sandbox.directory();
  const tofu = findProgram('tofu', process.env);
  if (!tofu) throw new Error('tofu is not on PATH. docs/development.md says how to get it.');
  const programs = { tofu: await realpath(tofu), node: await realpath(QUICK_NODE) };
  for (const [name, file] of Object.entries(programs)) {
    await mkdir(path.join(folder, name));
    await symlink(file, path.join(folder, name, name));
  }
  const cliConfig = await makeMirror(folder, path.resolve(programs.tofu, '../../plugins/registry.terraform.io'));
  const prefixes = [programs.tofu, await realpath(process.execPath)].map((file) => path.resolve(file, '../..'));
  const shared = [folder, world, CODE_CACHE ?? [], prefixes].flat().filter((each) => !/^\/(usr(\/|$)|$)/.test(each));
  const imageWith = (names: string[], files = {}): Image => ({
    files: { ...Object.fromEntries(shared.map((each) => [each, each])), ...files },
    env: {
      PATH: [...names.map((name) => path.join(folder, name)), '/usr/bin', '/bin'].join(path.delimiter),
      TF_CLI_CONFIG_FILE: cliConfig,
      TF_VAR_folder: world,
      ...BRIEF_CLI,
    },
  });
  const runner = imageWith(['tofu', 'node'], { [BUNDLE]: runnerBundle });
  return { images: { [runnerImage]: runner, [CLI_IMAGE]: imageWith(['tofu']) }, cliConfig };
}

/** A CLI configuration whose only source of providers is those that are installed here. */
async function makeMirror(folder: string, installed: string): Promise<string> {
  const mirror = path.join(folder, 'mirror');
  await mkdir(mirror);
  const entries = await readdir(installed, { recursive: true, withFileTypes: true }).catch(() => []);
  for (const { parentPath, name } of entries.filter((entry) => entry.isFile())) {
    for (const registry of REGISTRIES) {
      // OpenTofu does not follow a link to a folder.
      const target = path.join(mirror, registry, path.relative(installed, parentPath));
      await mkdir(target, { recursive: true });
      await symlink(path.join(parentPath, name), path.join(target, name));
    }
  }
  const file = path.join(folder, 'offline.tfrc');
  await writeFile(
    file,
    `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`,
  );
  return file;
}
