import { cp, readFile } from 'node:fs/promises';
import path from 'node:path';
import { SourceController, sourceCrds } from '@pentad/simulator-flux';
import { Kubelet } from '@pentad/simulator-kubelet';
import type { ProviderSetup, Sandbox, ServiceContext, Services } from '@pentad/sandbox';
import { hasLabel } from '@pentad/shared-runtime';
import { RUNNER_ID_LABEL } from '../src/api/runner-pod.ts';
import { imagesOf, RUNNER_IMAGE, type ImageOptions } from './images.ts';

export interface TerraformServices extends Services {
  kubelet: Kubelet;
  sources: SourceController;
  /** A folder that outlives the runners, and stands for what modules manage. They get it as the variable `folder`. */
  world: string;
  /** A source gets the files of the folder in it that has its name. */
  sourceFolder: string;
}

interface StandInOptions extends Partial<ImageOptions> {
  isolate?: boolean;
  servesLogs?: boolean;
  /** False leaves the runners' account to whoever installed the controller. */
  admit?: boolean;
}

const PACKAGE = path.join(import.meta.dirname, '..');

export const setup: ProviderSetup<TerraformServices> = { crds: sourceCrds, start: (context) => startStandIns(context) };

export async function startStandIns(
  context: ServiceContext,
  { isolate = true, admit = true, servesLogs = context.namespace === undefined, ...imageOptions }: StandInOptions = {},
): Promise<TerraformServices> {
  const { sandbox, namespace = 'default' } = context;
  const [world, folder] = [imageOptions.world ?? sandbox.directory(), sandbox.directory()];
  await cp(path.join(PACKAGE, 'examples/modules'), path.join(folder, 'modules'), { recursive: true });
  if (admit) await admitTenant(sandbox, namespace);
  const { images, cliConfig } = await imagesOf(sandbox, { ...imageOptions, world });
  return {
    world,
    sourceFolder: folder,
    kubelet: await Kubelet.start(context, { labels: hasLabel(RUNNER_ID_LABEL), images, isolate, servesLogs }),
    sources: await SourceController.start(context, { folder }),
    // The last two are for a controller that is told to run the CLI itself.
    env: { RUNNER_POD_IMAGE: RUNNER_IMAGE, TF_CLI_CONFIG_FILE: cliConfig, TF_VAR_folder: world },
    exports: { TERRAFORM_SOURCES: folder, TERRAFORM_WORLD: world },
  };
}

/** Gives a namespace the account that runners use. */
export async function admitTenant(sandbox: Sandbox, namespace: string): Promise<void> {
  await sandbox.apply(await readFile(path.join(PACKAGE, 'templates/tenant.yaml'), 'utf8'), { namespace });
}
