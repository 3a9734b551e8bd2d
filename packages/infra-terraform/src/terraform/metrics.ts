import { findCondition, READY, refOf, type KubeObject, type Metrics, type ObjectGauge } from '@pentad/shared-runtime';
import { exponentialBuckets, Histogram } from 'prom-client';
import { REASON } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { isApproved, neverApplies } from '../plans/approval.ts';

export const GAUGES: ObjectGauge<Terraform>[] = [
  {
    name: 'pentad_approval_waiting_since_seconds',
    help: 'When the plan that waits for a person was made, as Unix time.',
    value(object) {
      const { plan, lastPlanAt, conditions } = object.status ?? {};
      const ready = findCondition(conditions, READY);
      const isWaiting = plan?.pending && !neverApplies(object) && !isApproved(object);
      const since = ready?.reason === REASON.approvalNeeded ? ready.lastTransitionTime : isWaiting && lastPlanAt;
      return since ? Date.parse(since) / 1000 : undefined;
    },
  },
  {
    name: 'pentad_drift_detected',
    help: 'Whether drift has been found and not repaired.',
    value({ status: { plan, conditions, lastDriftDetectedAt = '', lastSuccessfulReconcileAt = '' } = {} }) {
      const awaitsRepair = plan?.isDriftDetectionPlan === true && Boolean(plan.pending);
      const isReported = findCondition(conditions, READY)?.reason === REASON.driftDetected;
      return Number(awaitsRepair || isReported || lastDriftDetectedAt > lastSuccessfulReconcileAt);
    },
  },
];

/** The metric that Flux's dashboards read. */
export class PassDurations {
  readonly #histogram: Histogram;

  constructor({ registry }: Metrics) {
    this.#histogram = new Histogram({
      name: 'gotk_reconcile_duration_seconds',
      help: 'Length of a pass over an object.',
      labelNames: ['kind', 'name', 'namespace'],
      // Ten, from 10 ms to half an hour.
      buckets: exponentialBuckets(0.01, 180_000 ** (1 / 9), 10),
      registers: [registry],
    });
  }

  async time<T>({ kind, metadata: { name, namespace } }: KubeObject, work: () => Promise<T>): Promise<T> {
    const stop = this.#histogram.startTimer({ kind, name, namespace });
    return work().finally(stop);
  }

  forget(key: string): void {
    this.#histogram.remove({ kind: Terraform.kind, ...refOf(key) });
  }
}
