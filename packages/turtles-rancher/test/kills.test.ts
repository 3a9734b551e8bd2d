import { expect, test } from '@jest/globals';
import { usePrivateSandbox, useSandbox } from '@pentad/sandbox/testing';
import { RancherStandIn } from '@pentad/simulator-rancher';
import { FINALIZER, ImportWorld, PROVIDER } from './import-world.ts';

const [sandbox, workload] = await Promise.all([
  useSandbox({ providers: [PROVIDER] }),
  usePrivateSandbox({ core: false }),
]);
const rancher = await RancherStandIn.start(sandbox);
sandbox.defer(() => rancher.stop());
await rancher.acceptAgentsFrom(workload);

test('a controller that is killed at each write of an import and a removal never makes a second record', async () => {
  const own = await ImportWorld.create({ sandbox, workload, rancher });
  const killed = [];
  /** Lets one write land at a time, each from a new process. */
  const stepUntil = async (isDone) => {
    while (!(await isDone())) {
      const proxy = await sandbox.proxy();
      proxy.atWrite(1, () => own.controller.kill());
      await own.launch({ proxy, wait: false });
      await sandbox.eventually(async () => !own.controller.running || isDone());
      await own.controller.kill();
      killed.push(
        ...proxy
          .writes()
          .slice(0, 1)
          .map(({ verb, resource }) => `${verb} ${resource}`),
      );
      expect((await own.records('c')).length).toBeLessThanOrEqual(1);
    }
  };
  await own.cluster('c');
  await stepUntil(async () => Boolean(await rancher.readyRecordOf(own.ref('c'))));
  await rancher.remove((await own.record('c')).metadata.name);
  await stepUntil(async () => !(await own.records('c'))[0]?.metadata.finalizers.includes(FINALIZER));
  // No controller runs, so the Cluster was marked before its record was released.
  await own.marked('c');
  // How many lives it takes varies, since two reconcilers may write at once.
  expect(killed).toEqual(
    expect.arrayContaining(['patch clusters', 'create clusters', 'create clusterregistrationtokens']),
  );
  expect(killed.length).toBeGreaterThanOrEqual(5);
}, 180_000);
