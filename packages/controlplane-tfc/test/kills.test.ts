import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { PROVIDER, stage } from './scene.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });

/** Matches the first request of each kind, and again after each run. */
const onceEach =
  (on, kindOf, seen = new Set()) =>
  (request) => {
    const kind = kindOf(request);
    const runs = on.simulator.workspaces[0]?.runs.filter(({ status }) => status === 'applied').length;
    const occasion = `${kind} after ${runs} runs`;
    return Boolean(kind) && !seen.has(occasion) && seen.add(occasion).size > 0;
  };

/** Builds and deletes a control plane, starting the controller again whenever it has been killed. */
async function surviveKills(on, launch) {
  const plane = await on.controlPlane('killed');
  let starts = 0;
  const until = (isDone) =>
    sandbox.eventually(
      async () => {
        if (!on.controller?.running) {
          starts++;
          await launch();
        }
        return isDone(await sandbox.client.find(plane.kind, plane.ref));
      },
      { timeoutMs: 240_000 },
    );
  await until((object) => object.status?.initialized === true);
  await plane.delete();
  await until((object) => object === undefined);
  expect(plane.runs).toEqual(['applied', 'destroy applied']);
  return starts;
}

test.concurrent(
  'a kill at each write to the service gives no second run and no second destroy',
  async () => {
    const on = await stage(sandbox, { launch: false });
    const seen = new Set();
    // A read changes nothing, so it adds no state to those that this test and the next one kill it in.
    const isFirst = onceEach(on, ({ route }) => !route.startsWith('GET') && route, seen);
    on.simulator.inject(isFirst, { loseReply: () => on.controller.kill() }, Infinity);
    const starts = await surviveKills(on, () => on.launch({ wait: false }));
    expect([...seen]).toEqual([
      'POST /workspaces/:id/configuration-versions after 0 runs',
      'PUT /v1/object/:ticket after 0 runs',
      'POST /runs after 0 runs',
      'POST /runs after 1 runs',
    ]);
    expect(starts).toBe(seen.size + 1);
  },
  300_000,
);

test.concurrent(
  'nor does a kill at each write to Kubernetes',
  async () => {
    const on = await stage(sandbox, { launch: false });
    const proxy = await sandbox.proxy();
    const isFirst = onceEach(on, ({ verb, resource, body }) => {
      // A write that is repeated after a kill differs only in its times and counts.
      const shape = body.replace(/(?<!"reason"):("([^"\\]|\\.)*"|\d+)/g, '');
      return /create|patch|delete/.test(verb) && resource !== 'events' && `${verb} ${resource} ${shape}`;
    });
    proxy.inject(isFirst, () => on.controller.kill(), Infinity);
    const starts = await surviveKills(on, () => on.launch({ proxy, wait: false }));
    expect(starts).toBeGreaterThan(16);
  },
  300_000,
);
