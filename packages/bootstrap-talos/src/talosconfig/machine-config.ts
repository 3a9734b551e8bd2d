import { Stalled } from '@pentad/shared-runtime';
import { generateBundle, TalosError, type Contract } from '../talos/index.ts';
import { createBundle, publishAuthority, readBundle } from './cluster-secrets.ts';
import { DATA_SECRET_CONDITIONS } from './conditions.ts';
import { readSecretPatches } from './patch-secrets.ts';
import { recipeFor, type MachineConfig } from './recipe.ts';
import type { Scope } from './scope.ts';

const LAST_WITHOUT_RSA: Contract = { major: 1, minor: 6 };

/** Renders the config, and makes the cluster's bundle and CA Secret if it is the first to need them. */
export async function makeMachineConfig(scope: Scope): Promise<MachineConfig> {
  const patches = await readSecretPatches(scope, (ref) => scope.lookups.secrets.find(ref));
  const recipe = checked(() => recipeFor(scope, patches));
  if (recipe.type === 'given') {
    const config = checked(() => recipe.render());
    if (config.kubernetesAuthority) await publishAuthority(scope, config.kubernetesAuthority);
    return config;
  }

  let bundle = await readBundle(scope, DATA_SECRET_CONDITIONS);
  if (!bundle) {
    // A bad patch must leave nothing behind, so it is tried first on secrets that are quick to make.
    const { contract } = recipe;
    const isOld = contract.major < 1 || (contract.major === 1 && contract.minor < LAST_WITHOUT_RSA.minor);
    const throwaway = await generateBundle(isOld ? contract : LAST_WITHOUT_RSA, scope.run.clock.date());
    checked(() => recipe.render(throwaway));
    bundle = await createBundle(scope, contract);
  }
  const secrets = bundle;
  const config = checked(() => recipe.render(secrets));
  await publishAuthority(scope, secrets.certs.k8s);
  return config;
}

/** A refusal of the user's input is not retried: only a change can help. */
function checked<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof TalosError)) throw error;
    throw new Stalled('InvalidConfig', error.message, { conditions: DATA_SECRET_CONDITIONS });
  }
}
