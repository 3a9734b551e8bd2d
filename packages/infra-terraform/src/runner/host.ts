import type { Client, Logger } from '@pentad/shared-runtime';
import type { Environment } from '@pentad/shared-runtime/http';

/** What a runner has to work with, in a Pod or in the controller's process. */
export interface RunnerHost {
  client: Client;
  log: Logger;
  env: Environment;
  /** The kubeconfig that `client` came from, when the runner has no Pod's token. */
  kubeconfig: string | undefined;
  /** Where it works: `/tmp` in a Pod. */
  scratch: string;
  home: string;
  /** Its Pod's hostname, which no other runner ever has. */
  hostname: string | undefined;
}
