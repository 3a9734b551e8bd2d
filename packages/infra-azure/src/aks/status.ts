import { READY, type KubeObject, type Run } from '@pentad/shared-runtime';

export const AVAILABLE = 'Available';

/** The flags of both of Cluster API's contracts. */
export const INITIALIZED = { ready: true, initialized: true, initialization: { controlPlaneInitialized: true } };

/** Cluster API reads a control plane's `Available`. */
export function mirrorReady({ conditions }: Run<KubeObject>): void {
  const ready = conditions.reported(READY);
  if (ready?.status === 'True') conditions.setTrue(AVAILABLE);
  else if (ready) conditions.set({ ...ready, type: AVAILABLE });
}
