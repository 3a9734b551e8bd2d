// The files that the runner adds hide some of the CLI's own checks, and compete with some of the module's.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Failure } from '@pentad/shared-runtime';
import { tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { BACKEND_FILE } from '../tofu/backend.ts';
import { backendIn, declarationsIn, isConfigurationFile, variablesIn } from '../tofu/configuration.ts';
import type { Engine } from '../tofu/environment.ts';
import type { FileHashes } from './artifact.ts';
import { isInside, typeOf } from './paths.ts';

export const VARIABLES_FILE = 'generated.auto.tfvars.json';
export const LOCK_FILE = '.terraform.lock.hcl';
export const TEMPLATE_FILE = 'main.tf.tpl';

/** The names of the artifact's own files in the module's folder. */
export function namesIn(directory: string, files: FileHashes): string[] {
  return [...files.keys()].filter((file) => path.dirname(file) === directory).map((file) => path.basename(file));
}

export function configurationAmong(names: string[], engine: Engine): string[] {
  return names
    .map((name) => (name === TEMPLATE_FILE ? 'main.tf' : name))
    .filter((name) => name !== BACKEND_FILE && isConfigurationFile(name, engine));
}

/** Overriding it would show an empty state to a module that may be deployed, and make everything again. */
export async function refuseOwnBackend(directory: string, configuration: string[]): Promise<void> {
  for (const name of configuration) {
    const type = backendIn(name, await readFile(path.join(directory, name), 'utf8'));
    if (type === undefined) continue;
    throw new Failure(
      REASON.backendUndecided,
      `The module has a backend of its own ("${type}", in ${name}), and the spec chooses none. To use it, set ` +
        'spec.backendConfig.disable. To start a new state in this cluster, set secretSuffix and inClusterConfig there',
    );
  }
}

/** The module's variables, each with the first word of its type, if it has one. */
export async function declaredVariables(directory: string, configuration: string[]): Promise<Map<string, string>> {
  const declared = new Map<string, string>();
  for (const name of configuration) {
    for (const [variable, type] of declarationsIn(name, await readFile(path.join(directory, name), 'utf8'))) {
      declared.set(variable, type || (declared.get(variable) ?? ''));
    }
  }
  return declared;
}

/** The variable files that the CLI loads by itself after ours, with those of our variables that each also sets. */
export async function laterVariableFiles(
  directory: string,
  names: string[],
  ours: string[],
): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  for (const name of names.filter((each) => /\.auto\.tfvars(\.json)?$/.test(each) && each > VARIABLES_FILE)) {
    const set = variablesIn(name, await readFile(path.join(directory, name), 'utf8'));
    found.set(
      name,
      ours.filter((variable) => set.includes(variable)),
    );
  }
  return found;
}

export interface InitializedBackend {
  /** It runs plans itself, and gives no file. */
  isRemote: boolean;
  type: string;
  /** Its state goes with the checkout. */
  isThrowaway: boolean;
  /** The name of its Secret, if that is in the object's namespace. */
  secret: string;
}

/** As init has recorded it, wherever its settings came from. */
export async function initializedBackend(
  { root, directory }: { root: string; directory: string },
  { metadata, spec }: Terraform,
): Promise<InitializedBackend> {
  const file = path.join(directory, '.terraform/terraform.tfstate');
  const backend = valueAt((await typeOf(file)) && tryParseJson(await readFile(file, 'utf8')), ['backend']);
  const text = (...keys: string[]): string | undefined => {
    const value = valueAt(backend, keys);
    return typeof value === 'string' && value !== '' ? value : undefined;
  };
  const type = spec.cloud ? 'cloud' : (text('type') ?? 'local');
  const workspace = spec.workspace || 'default';
  const local = text('config', workspace === 'default' ? 'path' : 'workspace_dir') ?? '.';
  const isElsewhere = Boolean(text('config', 'host') ?? text('config', 'config_path'));
  const isHere = type === 'kubernetes' && !isElsewhere && text('config', 'namespace') === metadata.namespace;
  return {
    type,
    isRemote: type === 'cloud' || type === 'remote',
    isThrowaway: type === 'local' && isInside(root, path.resolve(directory, local)),
    secret: isHere ? `tfstate-${workspace}-${text('config', 'secret_suffix') ?? ''}` : '',
  };
}
