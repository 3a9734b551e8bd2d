import type { WorkloadFactory } from '@pentad/soak';
import { accidents } from './accidents.ts';
import type { RancherServices } from './setup.ts';
import { imports } from './soak-imports.ts';
import { providers } from './soak-providers.ts';

/** A unit is a Cluster to import and a CAPIProvider. */
export const soak: WorkloadFactory<RancherServices> = async (context) => {
  const [clusters, addons] = [await imports(context), await providers(context)];
  return {
    ...clusters,
    capacity: 4,
    kinds: accidents.kinds,
    create: (unit) => clusters.create(unit).then(() => addons.create(unit)),
    change: (unit) => clusters.change(unit).then(() => addons.change(unit)),
    remove: (unit) => clusters.remove(unit).then(() => addons.remove(unit)),
    secrets: async () => [...(await clusters.secrets()), ...(await addons.secrets())],
    checks: [...clusters.checks, ...addons.checks],
  };
};
