import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const RECONCILE_BUCKETS = [
  0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2,
  2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
];
const QUEUE_BUCKETS = [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000];
const WEBHOOK_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
const CONTROLLER = ['controller'];
const QUEUE = ['name', 'controller'];
const OBJECT = ['kind', 'namespace', 'name'];

/** The runtime's metrics, under controller-runtime's names so that existing dashboards keep working. */
export class Metrics {
  /** A provider registers its own metrics here. */
  readonly registry = new Registry();
  readonly #samplers: (() => void)[] = [];
  readonly #objectGauges = new Map<string, Gauge>();

  readonly reconciles = this.#counter('controller_runtime_reconcile_total', 'Runs, by result.', [
    ...CONTROLLER,
    'result',
  ]);
  readonly reconcileErrors = this.#counter('controller_runtime_reconcile_errors_total', 'Failed runs.', CONTROLLER);
  readonly terminalErrors = this.#counter(
    'controller_runtime_terminal_reconcile_errors_total',
    'Failed runs that are not retried.',
    CONTROLLER,
  );
  readonly panics = this.#counter(
    'controller_runtime_reconcile_panics_total',
    'Runs that ended in a programming error.',
    CONTROLLER,
  );
  readonly timeouts = this.#counter('controller_runtime_reconcile_timeouts_total', 'Runs that timed out.', CONTROLLER);
  readonly reconcileSeconds = this.#histogram('controller_runtime_reconcile_time_seconds', 'Length of a run.', {
    labelNames: CONTROLLER,
    buckets: RECONCILE_BUCKETS,
  });
  readonly maxWorkers = this.#gauge(
    'controller_runtime_max_concurrent_reconciles',
    'Runs allowed at once.',
    CONTROLLER,
  );
  readonly activeWorkers = this.#gauge('controller_runtime_active_workers', 'Runs in progress.', CONTROLLER);

  readonly queueDepth = this.#gauge('workqueue_depth', 'Keys that are due.', [...QUEUE, 'priority']);
  readonly queueAdds = this.#counter('workqueue_adds_total', 'Keys that became due.', QUEUE);
  readonly queueRetries = this.#counter('workqueue_retries_total', 'Keys put back after a failure.', QUEUE);
  readonly queueSeconds = this.#histogram('workqueue_queue_duration_seconds', 'Wait of a due key for a worker.', {
    labelNames: QUEUE,
    buckets: QUEUE_BUCKETS,
  });
  readonly workSeconds = this.#histogram('workqueue_work_duration_seconds', 'Time that a key holds a worker.', {
    labelNames: QUEUE,
    buckets: QUEUE_BUCKETS,
  });
  readonly unfinishedSeconds = this.#gauge(
    'workqueue_unfinished_work_seconds',
    'Summed age of runs in progress.',
    QUEUE,
  );
  readonly longestRunSeconds = this.#gauge(
    'workqueue_longest_running_processor_seconds',
    'Age of the oldest run in progress.',
    QUEUE,
  );

  readonly apiRequests = this.#counter('rest_client_requests_total', 'Requests to API servers.', [
    'code',
    'method',
    'host',
  ]);
  readonly leading = this.#gauge('leader_election_master_status', '1 while this process holds the Lease.', ['name']);
  readonly informerSilence = this.#gauge(
    'pentad_informer_silence_seconds',
    'Time since an informer last heard from the API server.',
    ['resource', 'scope'],
  );

  readonly objectCondition = this.objectGauge('pentad_object_condition', '1 for each condition of an object.', [
    'type',
    'status',
    'reason',
  ]);
  readonly objectFailing = this.objectGauge('pentad_object_failing', "1 while an object's last run has failed.");
  readonly objectPaused = this.objectGauge('pentad_object_paused', '1 while an object is paused.');
  readonly objectDeleting = this.objectGauge('pentad_object_deleting_seconds', 'Time since a deletion began.');

  readonly webhookRequests = this.#counter('controller_runtime_webhook_requests_total', 'Webhook requests.', [
    'webhook',
    'code',
  ]);
  readonly webhookSeconds = this.#histogram('controller_runtime_webhook_latency_seconds', 'Length of a webhook call.', {
    labelNames: ['webhook'],
    buckets: WEBHOOK_BUCKETS,
  });
  readonly webhooksInFlight = this.#gauge('controller_runtime_webhook_requests_in_flight', 'Calls in progress.', [
    'webhook',
  ]);
  readonly certificateReads = this.#counter(
    'certwatcher_read_certificate_total',
    'Reads of a serving certificate.',
    [],
  );
  readonly certificateErrors = this.#counter('certwatcher_read_certificate_errors_total', 'Reads that failed.', []);

  /** Runs before each scrape, for gauges that are cheaper to work out on demand. */
  onScrape(sample: () => void): void {
    this.#samplers.push(sample);
  }

  /** A gauge that is emptied before each scrape. */
  objectGauge(name: string, help: string, labelNames: string[] = []): Gauge {
    const gauge = this.#objectGauges.get(name) ?? this.#gauge(name, help, [...OBJECT, ...labelNames]);
    this.#objectGauges.set(name, gauge);
    return gauge;
  }

  /** Prometheus text. */
  scrape(): Promise<string> {
    for (const gauge of this.#objectGauges.values()) gauge.reset();
    for (const sample of this.#samplers) sample();
    return this.registry.metrics();
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry] });
  }

  #histogram(name: string, help: string, shape: { labelNames: string[]; buckets: number[] }): Histogram {
    return new Histogram({ name, help, ...shape, registers: [this.registry] });
  }
}
