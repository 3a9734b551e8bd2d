import type { Client, Logger } from '@pentad/shared-runtime';
import type { Terraform } from '../api/resources.ts';
import type { GitRepository } from '../flux/sources.ts';
import type { RepositoryInfo } from '../git-hosts/repository.ts';
import type { PolledRepository } from './polled-repository.ts';
import type { Planner } from './services.ts';
import type { Settings } from './settings.ts';

/** One poll for one listed object. */
export interface Scope {
  planner: Planner;
  settings: Settings;
  client: Client;
  log: Logger;
  signal: AbortSignal;
  primary: Terraform;
  source: GitRepository;
  repository: PolledRepository;
  info: RepositoryInfo;
}
