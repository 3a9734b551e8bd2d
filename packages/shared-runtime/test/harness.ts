import { expect } from '@jest/globals';
import * as z from 'zod';
import { ManualClock, standInCrd, useSandbox } from '@pentad/sandbox/testing';
import { Event } from '../src/api/builtin.ts';
import { crdOf } from '../src/api/crd.ts';
import { defineKind } from '../src/api/kind.ts';
import { defineResource } from '../src/api/resource.ts';
import { anyJson, conditionsSchema, legacyConditionsSchema } from '../src/api/schemas.ts';
import { systemClock } from '../src/base/clock.ts';
import { createLogger } from '../src/base/logger.ts';
import { Cache } from '../src/cache/cache.ts';
import { parseInlineKubeconfig } from '../src/client/kubeconfig.ts';
import { Manager } from '../src/manager/manager.ts';
import { Metrics } from '../src/metrics/metrics.ts';
import { Controller } from '../src/controller/controller.ts';
import { EventRecorder } from '../src/events/recorder.ts';

export const Widget = defineResource({
  group: 'runtime.test.example',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  description: 'What the tests of the runtime reconcile.',
  spec: z.object({
    size: z.int().optional(),
    id: z.string().optional(),
    secret: z.string().optional(),
    // A rule that the CRD does not carry, so that the API server stores what the runtime must refuse.
    colour: z
      .string()
      .refine((colour) => colour !== 'octarine', 'is not a colour')
      .optional(),
    extra: anyJson().optional(),
  }),
  status: z.object({
    observedGeneration: z.int().optional(),
    count: z.int().optional(),
    conditions: conditionsSchema.optional(),
    old: z.object({ conditions: legacyConditionsSchema.optional() }).optional(),
  }),
});

export const Global = defineKind({
  apiVersion: 'runtime.test.example/v1',
  kind: 'Global',
  plural: 'globals',
  namespaced: false,
});

export const sandbox = await useSandbox({ crds: [crdOf(Widget), standInCrd(Global)] });
export const admin = sandbox.client;
export const eventually = (check) => sandbox.eventually(check);
export const gate = () => Promise.withResolvers();

function captureLog() {
  const records = [];
  const log = createLogger({ level: 'debug', destination: { write: (line) => records.push(JSON.parse(line)) } });
  return { log, records, errors: () => records.filter(({ level }) => level === 'error') };
}

/** The sum of the series called `name` whose line holds each of `labels`. */
export async function metric(metrics, name, ...labels) {
  const lines = (await metrics.scrape()).split('\n').filter((line) => line.split(/[{ ]/)[0] === name);
  const chosen = lines.filter((line) => labels.every((label) => line.includes(label)));
  return chosen.length === 0 ? undefined : chosen.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

/** A namespace, a client behind the fault proxy, and a manual clock for whatever a test gives it to. */
export async function scene() {
  const namespace = await sandbox.namespace();
  const proxy = await sandbox.proxy();
  const logging = captureLog();
  const { log } = logging;
  const clock = new ManualClock();
  const metrics = new Metrics();
  const connect = (options = {}) => {
    const connected = sandbox.connect({ server: proxy.url, log, metrics, ...options });
    sandbox.defer(() => connected.close());
    return connected;
  };
  const client = connect();
  const ref = (name = 'a') => ({ namespace, name });
  return {
    ...logging,
    ...{ namespace, proxy, clock, metrics, client, connect, ref },
    create: (name = 'a', spec = {}, metadata = {}) =>
      admin.create(Widget, { metadata: { ...ref(name), ...metadata }, spec }),
    get: (name?) => admin.get(Widget, ref(name)),
    patch: (name, patch) => admin.patch(Widget, ref(name), patch),
    patchStatus: (name, status) => admin.patch(Widget, { ...ref(name), subresource: 'status' }, { status }),
    remove: (name?) => admin.delete(Widget, ref(name)),
    gone: (name?) => eventually(async () => (await admin.find(Widget, ref(name))) === undefined),
    events: () => admin.list(Event, { namespace }),
    writes: () => proxy.writes().map(({ verb, resource }) => `${verb} ${resource}`),
    /** The one open watch of Widgets. */
    watch: () => eventually(() => proxy.watches({ resource: 'widgets' })[0] ?? false),
  };
}

export function startCache({ client, log, metrics, namespace }, clock = systemClock) {
  const cache = new Cache({ client, clock, log, metrics, namespace });
  const stop = new AbortController();
  cache.start(stop.signal);
  sandbox.defer(() => {
    stop.abort();
    return cache.whenStopped();
  });
  return cache;
}

const BUSY = ['workqueue_depth', 'controller_runtime_active_workers'];

/** Runs a controller of Widgets on the scene's manual clock. Its informers and its client keep real time. */
export async function control(s, reconciler, { cache = startCache(s), ...context } = {}) {
  const { clock, log, metrics, client } = s;
  const recorder = new EventRecorder({ client, clock, log, component: 'test' });
  const informer = cache.informer(Widget);
  const controller = new Controller(
    { for: informer, ...reconciler },
    { clock, log, metrics, events: recorder, clusterId: async () => 'first', ...context },
  );
  const seen = new Set();
  informer.subscribe(({ object }) => seen.add(object.metadata.resourceVersion));
  await cache.whenSynced(45_000);
  const stopping = new AbortController();
  const running = controller.run(stopping.signal);
  const stop = () => {
    stopping.abort(new Error('stopping'));
    return running;
  };
  sandbox.defer(() => void stop());
  const count = (result = '') => metric(metrics, 'controller_runtime_reconcile_total', result && `result="${result}"`);
  /** Waits until the informer has caught up, and no run is due or going. */
  async function settled(runs = 1) {
    await eventually(async () => (await count()) >= runs);
    await eventually(async () => {
      const stored = await admin.list(Widget, { namespace: s.namespace });
      const caughtUp = stored.every(({ metadata }) => seen.has(metadata.resourceVersion));
      // Both are sampled before either is awaited, so a key cannot slip from one to the other unseen.
      const busy = await Promise.all(BUSY.map((name) => metric(metrics, name)));
      return caughtUp && busy.every((value) => value === 0);
    });
    await recorder.drain();
  }
  async function ran(total) {
    await settled(total);
    expect(await count()).toBe(total);
  }
  return { controller, informer, stop, count, settled, ran };
}

/** A manager behind the scene's proxy. `start` runs it until the test ends, or until `stop`. */
export function manage(s, options = {}) {
  const cluster = parseInlineKubeconfig(sandbox.kubeconfigText({ server: s.proxy.url }));
  const manager = new Manager({
    name: 'test',
    userAgent: 'test/1',
    cluster,
    log: s.log,
    namespace: s.namespace,
    ...options,
  });
  const stopping = new AbortController();
  const stop = () => stopping.abort(new Error('stopping'));
  const start = () => {
    const ended = manager.run(stopping.signal);
    ended.catch(() => undefined);
    sandbox.defer(async () => {
      stop();
      await ended.catch(() => undefined);
    });
    return ended;
  };
  return { manager, start, stop };
}
