import { SetupError, type Informer, type Manager, type SecretReader } from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { TFCManagedControlPlane, TFCManagedMachinePool } from './api/resources.ts';
import { Contenders } from './runs/contenders.ts';
import type { Timing } from './runs/timing.ts';
import { TfeService } from './tfe/service.ts';

export interface Options {
  timing: Timing;
  concurrency: number;
}

/** What all runs share. */
export interface Services extends Options {
  controlPlanes: Informer<TFCManagedControlPlane>;
  pools: Informer<TFCManagedMachinePool>;
  clusters: Informer<Cluster>;
  machinePools: Informer<MachinePool>;
  secrets: SecretReader;
  jobs: Manager['jobs'];
  tfe: TfeService;
  contenders: Contenders;
}

export function servicesOf(manager: Manager, options: Options): Services {
  if (Object.values(options.timing).some((ms) => ms <= 0)) {
    throw new SetupError('--poll-interval and --retry-interval must be above 0');
  }
  const controlPlanes = manager.informer(TFCManagedControlPlane);
  const pools = manager.informer(TFCManagedMachinePool);
  return {
    ...options,
    controlPlanes,
    pools,
    clusters: manager.informer(Cluster),
    machinePools: manager.informer(MachinePool, { optional: true }),
    secrets: manager.secrets(),
    jobs: manager.jobs,
    tfe: new TfeService({ env: manager.env, http: manager.httpClient(), clock: manager.clock }),
    contenders: new Contenders(controlPlanes, pools),
  };
}
