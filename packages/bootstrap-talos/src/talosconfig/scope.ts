import type { JobRunner, Run } from '@pentad/shared-runtime';
import type { KeyedLock } from '@pentad/shared-runtime/time';
import type { TalosConfig } from '../api/resources.ts';
import type { Lookups } from './lookups.ts';
import type { Subject } from './subject.ts';

/** What each step of one run is given. */
export interface Scope extends Subject {
  run: Run<TalosConfig>;
  lookups: Lookups;
  jobs: JobRunner;
  /** Keeps the configs of one cluster from all making its Secrets at once. */
  clusterLock: KeyedLock;
}
