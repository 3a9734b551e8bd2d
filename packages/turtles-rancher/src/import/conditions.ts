import { findCondition, type Run, type Setback } from '@pentad/shared-runtime';
import type { Cluster } from '@pentad/shared-runtime/cluster-api';
import { REGISTERED } from '../api/names.ts';

const OWN = 'Registered';

/** A Cluster's `Ready` is core's, so each import controller shows its setbacks in a condition of its own. */
export function showSetbackAs(type: string): (run: Run<Cluster>, setback: Setback | undefined) => void {
  return ({ conditions }, setback) => {
    if (setback) conditions.set({ type, status: 'False', reason: setback.reason, message: setback.message });
  };
}

export function showRegistered({ conditions, ownership }: Run<Cluster>, record: string): void {
  ownership.adopted();
  const readOnly = `, which this Cluster only reads until you run ${ownership.adoptCommand}`;
  const message = `Rancher's record is ${record}${ownership.confirmed ? '' : readOnly}`;
  conditions.setTrue(REGISTERED, ownership.confirmed ? OWN : 'OwnershipUnconfirmed', message);
}

/** Whether the import has found that the Cluster may act on its record. */
export function isRegistered({ status }: Cluster): boolean {
  return findCondition(status?.conditions, REGISTERED)?.reason === OWN;
}
