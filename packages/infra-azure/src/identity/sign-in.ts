import { ReconcileError, type Run } from '@pentad/shared-runtime';
import { NETWORK_READY } from '../api/names.ts';
import type { Arm } from '../arm/arm.ts';
import { setIdentityHeld } from './finalizer.ts';
import type { Host, Services } from '../services.ts';

type ClusterRun = Run<Host>;

/** Checks the identity, and only then takes hold of the object and of the identity. */
export async function signIn(run: ClusterRun, services: Services): Promise<Arm> {
  const { object, conditions } = run;
  const { arm, identity } = await services.access.grant(object).catch((error: unknown) => {
    if (error instanceof ReconcileError && conditions.owns(NETWORK_READY)) {
      const { reason, message } = error;
      conditions.set({ type: NETWORK_READY, status: 'False', reason, message, severity: 'Error' });
    }
    throw error;
  });
  if (!conditions.isTrue(NETWORK_READY) && conditions.get(NETWORK_READY)?.severity === 'Error') {
    conditions.remove(NETWORK_READY);
  }
  await run.addFinalizer();
  await setIdentityHeld(run.client, { identity, by: object }, true);
  return arm;
}

export async function releaseIdentity({ object, client }: ClusterRun, { access }: Services): Promise<void> {
  const identity = await access.findIdentity(object);
  if (identity) await setIdentityHeld(client, { identity, by: object }, false);
}
