import { isDeleting, keyOf, type KubeObject } from '../api/object.ts';
import type { Clock } from '../base/clock.ts';
import { storedConditions } from '../conditions/conditions.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { ObjectGauge, Reconciler } from './reconciler.ts';

export interface Sampled<T extends KubeObject> {
  reconciler: Reconciler<T>;
  /** The objects that this process acts on: none, on a standby. */
  objects: () => T[];
  isFailing: (key: string) => boolean;
  clock: Clock;
}

/** The gauge that the shipped alert on certificates reads. */
export function certificateExpiryGauge<T extends KubeObject>(
  expiryOf: (object: T) => Date | undefined,
): ObjectGauge<T> {
  return {
    name: 'pentad_certificate_expiry_seconds',
    help: 'When a certificate that the object uses expires, as Unix time.',
    value: (object) => (expiryOf(object)?.getTime() ?? 0) / 1000 || undefined,
  };
}

/** Exports the state of a controller's objects. The series are made anew for each scrape, so they go with the object. */
export function exportObjects<T extends KubeObject>(metrics: Metrics, sampled: Sampled<T>): void {
  const { reconciler, objects, isFailing, clock } = sampled;
  const { status, gauges = [] } = reconciler;
  const own = gauges.map((gauge) => [metrics.objectGauge(gauge.name, gauge.help), gauge] as const);
  metrics.onScrape(() => {
    for (const object of objects()) {
      const { namespace = '', name, deletionTimestamp = '' } = object.metadata;
      const labels = { kind: object.kind, namespace, name };
      if (isFailing(keyOf(object.metadata))) metrics.objectFailing.set(labels, 1);
      for (const [series, gauge] of own) {
        const value = gauge.value(object);
        if (value !== undefined) series.set(labels, value);
      }
      if (!status) continue;
      for (const { type, status: value, reason = '' } of storedConditions(object, status)) {
        if (status.owned.includes(type)) metrics.objectCondition.set({ ...labels, type, status: value, reason }, 1);
      }
      if (reconciler.paused?.(object) !== undefined) metrics.objectPaused.set(labels, 1);
      if (!isDeleting(object)) continue;
      metrics.objectDeleting.set(labels, Math.max(0, clock.date().getTime() - Date.parse(deletionTimestamp)) / 1000);
    }
  });
}
