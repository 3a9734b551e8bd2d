import { access, constants } from 'node:fs/promises';
import path from 'node:path';
import type { Environment } from '@pentad/shared-runtime/http';

export type Engine = 'terraform' | 'tofu';

export interface Binary {
  engine: Engine;
  path: string;
}

/** They would change which commands run or what those print, secrets included. */
const RESERVED =
  /^TF_(CLI_ARGS.*|LOG_PATH.*|WORKSPACE|INPUT|IN_AUTOMATION|REATTACH_PROVIDERS|APPEND_USER_AGENT|DISABLE_PLUGIN_TLS|SKIP_PROVIDER_VERIFY)$/;

export async function findBinary(wanted: Engine | undefined, env: Environment): Promise<Binary> {
  const engines: Engine[] = wanted ? [wanted] : ['terraform', 'tofu'];
  for (const engine of engines) {
    for (const folder of (env.PATH ?? '').split(path.delimiter).filter(Boolean)) {
      const file = path.join(folder, engine);
      const isThere = await access(file, constants.X_OK).then(
        () => true,
        () => false,
      );
      if (isThere) return { engine, path: file };
    }
  }
  throw new Error(
    `the runner has no ${engines.join(' or ')} on its PATH: use an image that has it${wanted ? ', or change spec.engine' : ''}`,
  );
}

/** The runner's own environment, as the CLI gets it. */
export function cliEnvironment(env: Environment, logFile: string): Environment {
  const reserved = Object.keys(env).filter((name) => RESERVED.test(name));
  if (reserved.length > 0) throw new Error(`the runner sets ${reserved.join(', ')} itself: remove it from its env`);
  const logs = Object.keys(env).some((name) => name.startsWith('TF_LOG')) && { TF_LOG_PATH: logFile };
  return { ...env, ...logs, TF_IN_AUTOMATION: '1', TF_INPUT: '0', CHECKPOINT_DISABLE: '1' };
}
