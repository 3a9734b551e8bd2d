import type { Clock } from '../base/clock.ts';
import { TimeoutError } from '../base/deadline.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { Priority, WorkItem } from '../queue/work-queue.ts';
import { programmingErrorIn, type Outcome } from './outcome.ts';

const RESULTS = ['success', 'error', 'requeue', 'requeue_after'] as const;

export interface Measured {
  name: string;
  concurrency: number;
  depth: (priority: Priority) => number;
  clock: Clock;
}

/** Keeps one controller's series. All of them exist from the start, so that rates work from the first run. */
export class ControllerMetrics {
  readonly #metrics: Metrics;
  readonly #clock: Clock;
  readonly #labels: { controller: string };
  readonly #queueLabels: { name: string; controller: string };
  readonly #startedAt = new Map<string, number>();

  constructor(metrics: Metrics, { name, concurrency, depth, clock }: Measured) {
    this.#metrics = metrics;
    this.#clock = clock;
    this.#labels = { controller: name };
    this.#queueLabels = { name, controller: name };
    const { reconcileErrors, terminalErrors, panics, timeouts } = metrics;
    for (const result of RESULTS) metrics.reconciles.inc({ controller: name, result }, 0);
    for (const counter of [reconcileErrors, terminalErrors, panics, timeouts]) counter.inc(this.#labels, 0);
    for (const counter of [metrics.queueAdds, metrics.queueRetries]) counter.inc(this.#queueLabels, 0);
    metrics.maxWorkers.set(this.#labels, concurrency);
    metrics.onScrape(() => this.#sample(depth));
  }

  added(): void {
    this.#metrics.queueAdds.inc(this.#queueLabels);
  }

  started({ key, waitedMs }: WorkItem): void {
    this.#startedAt.set(key, this.#clock.now());
    this.#metrics.queueSeconds.observe(this.#queueLabels, waitedMs / 1000);
  }

  ended(key: string, outcome: Outcome): void {
    const metrics = this.#metrics;
    const seconds = (this.#clock.now() - (this.#startedAt.get(key) ?? 0)) / 1000;
    this.#startedAt.delete(key);
    metrics.reconcileSeconds.observe(this.#labels, seconds);
    metrics.workSeconds.observe(this.#queueLabels, seconds);
    metrics.reconciles.inc({ ...this.#labels, result: resultOf(outcome) });
    if (outcome.type === 'conflict') metrics.queueRetries.inc(this.#queueLabels);
    if (outcome.type !== 'failed') return;
    metrics.reconcileErrors.inc(this.#labels);
    if (outcome.retry === 'never') metrics.terminalErrors.inc(this.#labels);
    else metrics.queueRetries.inc(this.#queueLabels);
    if (outcome.error instanceof TimeoutError) metrics.timeouts.inc(this.#labels);
    if (programmingErrorIn(outcome.error)) metrics.panics.inc(this.#labels);
  }

  #sample(depth: Measured['depth']): void {
    const metrics = this.#metrics;
    const ages = [...this.#startedAt.values()].map((startedAt) => (this.#clock.now() - startedAt) / 1000);
    metrics.activeWorkers.set(this.#labels, ages.length);
    metrics.unfinishedSeconds.set(
      this.#queueLabels,
      ages.reduce((sum, age) => sum + age, 0),
    );
    metrics.longestRunSeconds.set(this.#queueLabels, Math.max(0, ...ages));
    metrics.queueDepth.set({ ...this.#queueLabels, priority: '0' }, depth('normal'));
    metrics.queueDepth.set({ ...this.#queueLabels, priority: '-100' }, depth('low'));
  }
}

function resultOf(outcome: Outcome): (typeof RESULTS)[number] {
  switch (outcome.type) {
    case 'done':
      return outcome.requeueAfterMs === undefined ? 'success' : 'requeue_after';
    case 'gone':
      return 'success';
    case 'failed':
      return 'error';
    case 'conflict':
    case 'aborted':
      return 'requeue';
  }
}
