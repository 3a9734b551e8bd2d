import { flagsVariable } from '@pentad/shared-runtime';
import { buildPackage } from '@pentad/toolchain/bundle';
import { packageDirectory } from '@pentad/toolchain/workspace';
import { run, type RunResult } from '../process/child.ts';
import { QUICK_NODE } from '../process/quick-node.ts';
import type { Sandbox } from '../sandbox.ts';
import type { Services } from './installed.ts';

export interface PentadOptions {
  /** By provider, for `diff`. */
  services?: ReadonlyMap<string, Services>;
  /** The administrator's by default. */
  kubeconfig?: string;
  input?: string;
  env?: Record<string, string>;
  /** Runs this provider's own command instead. */
  provider?: string;
}

let built: Promise<string[]> | undefined;

/** Leads `diff` to the simulators, since the sandbox has no Deployment to read the controllers' settings from. */
export function diffEnvironment(sandbox: Sandbox, services: ReadonlyMap<string, Services>): Record<string, string> {
  const variables = [...services].flatMap(([provider, { args = [], env }]) => {
    const { name, args: own } = sandbox.provider(provider);
    return Object.entries({ ...env, [flagsVariable(name)]: [...own, ...args].join(' ') });
  });
  return Object.fromEntries(variables);
}

/** Runs the built `pentad` command against the sandbox, whatever its exit code. */
export async function runPentad(
  sandbox: Sandbox,
  args: readonly string[],
  options: PentadOptions = {},
): Promise<RunResult> {
  const { services = new Map<string, Services>(), kubeconfig = sandbox.kubeconfig, input, provider } = options;
  const [bundle = ''] = provider ? [sandbox.bundle(provider)] : await (built ??= buildPackage(packageDirectory('cli')));
  // As for the controllers, nothing that a provider would download may leave this machine.
  const guards = [...services.keys()].flatMap((name) => Object.entries(sandbox.provider(name).env));
  const env = {
    ...Object.fromEntries(guards),
    ...diffEnvironment(sandbox, services),
    ...options.env,
    KUBECONFIG: kubeconfig,
  };
  return run(QUICK_NODE, [bundle, ...args], { env, input });
}
