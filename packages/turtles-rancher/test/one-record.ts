import { expect, test } from '@jest/globals';
import { ManagementCluster } from '@pentad/simulator-rancher';
import { C, FINALIZER } from './import-world.ts';

/** The ways to a second record. They share another file's clusters, to save a start. */
export function testOneRecord(newWorld) {
  test('a controller that is killed at each write of an import and a removal never makes a second record', async () => {
    const own = await newWorld();
    const { sandbox, rancher } = own;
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
    await own.marked('c');
    // How many conditions it gets to show depends on Rancher's pace. In a removal, two reconcilers may write at once.
    expect(killed.filter((write) => !write.endsWith('/status')).slice(0, 5)).toEqual([
      'patch clusters',
      'patch clusters',
      'create clusters',
      'create clusterregistrationtokens',
      'patch clusters',
    ]);
  }, 120_000);

  test('a creation that lands after it was given up on, or whose reply is lost, makes no second record', async () => {
    const own = await newWorld();
    const { sandbox } = own;
    const proxy = await sandbox.proxy();
    const creation = { verb: 'create', resource: 'clusters' };
    proxy.inject(creation, 'reset');
    // Between the retry's list, which found nothing, and its creation.
    proxy.inject(creation, () =>
      sandbox.client.create(ManagementCluster, JSON.parse(proxy.requests(creation)[0].body)),
    );
    await own.launch({ proxy });
    await own.cluster('late');
    await own.event('late', 'Imported');
    const { metadata } = await own.imported('late');
    expect(proxy.requests(creation).map(({ status }) => status)).toEqual([undefined, 409]);

    proxy.inject(creation, 'lose-reply');
    await own.cluster('lost');
    await own.imported('lost');
    expect(proxy.requests(creation)).toHaveLength(3);

    await own.cluster('copy', { annotations: { [`${C}record-name`]: metadata.name } });
    expect((await own.imported('copy')).metadata.name).not.toBe(metadata.name);
  });
}
