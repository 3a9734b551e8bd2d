import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { PROVIDER, stage } from './scene.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });

/** Builds and deletes a control plane, starting the controller again whenever it has been killed. */
async function surviveKills(on, launch) {
  const plane = await on.controlPlane('killed');
  let starts = 0;
  const until = (isDone) =>
    sandbox.eventually(
      async () => {
        if (!on.controller?.running) await launch(++starts);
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
  'a kill at each call to the service gives no second run and no second destroy',
  async () => {
    const on = await stage(sandbox, { launch: false });
    const seen = new Set();
    const isFirst = ({ route }) => {
      const runs = on.simulator.workspaces[0].runs.filter(({ status }) => status === 'applied').length;
      const call = `${route} after ${runs} runs`;
      return !seen.has(call) && seen.add(call).size > 0;
    };
    on.simulator.inject(isFirst, { loseReply: () => on.controller.kill() }, Infinity);
    const starts = await surviveKills(on, () => on.launch({ wait: false }));
    expect([...seen].filter((call) => call.startsWith('POST /runs'))).toHaveLength(2);
    expect(starts).toBeGreaterThan(12);
  },
  300_000,
);

test.concurrent(
  'nor does a kill at each write to Kubernetes',
  async () => {
    const on = await stage(sandbox, { launch: false });
    const proxy = await sandbox.proxy();
    const starts = await surviveKills(on, (count) => {
      // A request that is never sent looks the same each time, so every third life gets one write further.
      const writes = count % 3 === 0 ? 2 : 1;
      proxy.atWrite(writes, () => on.controller.kill());
      return on.launch({ proxy, wait: false });
    });
    expect(starts).toBeGreaterThan(8);
  },
  300_000,
);
