import type { LaunchOptions, Sandbox, Services } from '@pentad/sandbox';
import type { Kind } from '@pentad/shared-runtime';
import type { Random } from './random.ts';

export interface SoakContext<Started extends Services = Services> {
  sandbox: Sandbox;
  /** Made for this workload. */
  namespace: string;
  /** What the provider's `setup.start` returned. */
  services: Started;
  random: Random;
}

/** Something that holds whenever the provider has caught up, however many units there are. */
export interface Check {
  name: string;
  /** What is wrong now. It is asked again until there is nothing, or time is up. */
  problems(): Promise<string[]> | string[];
  /** Breaks it for real, to show that it can fail. There are live units then, and no controller runs. */
  sabotage(): unknown;
}

/**
 * What users do to one provider. A unit is what they create and delete as one, such as a cluster, and has a name that
 * is never used twice. No call overlaps another or an outage of the API server, and none waits for the provider.
 */
export interface Workload {
  /** How many units may be live at once. */
  capacity: number;
  /** For the controllers. */
  args?: string[];
  /** A second Deployment of the same bundle, which suffers the same faults. */
  companion?: LaunchOptions;
  /**
   * What a backup of the namespace holds beside Secrets and ConfigMaps, with owners after what they own. A restore leaves
   * alone what has `foreign` in its name.
   */
  kinds: Kind[];
  create(unit: string): Promise<unknown>;
  change(unit: string): Promise<unknown>;
  remove(unit: string): Promise<unknown>;
  /** Writes each status that no running controller would bring back. */
  afterRestore?(): unknown;
  /** Orders one passing fault in the simulator: throttling, an error or a lost reply. */
  disturb?(): unknown;
  /** Calls off the faults that are left. */
  calm?(): unknown;
  checks: Check[];
  /** Values that must be in no log and no Event. At least one. */
  secrets(): Promise<string[]> | string[];
}

/** What `packages/<name>/sandbox/soak.ts` exports as `soak`. */
export type WorkloadFactory<Started extends Services = Services> = (
  context: SoakContext<Started>,
) => Workload | Promise<Workload>;
