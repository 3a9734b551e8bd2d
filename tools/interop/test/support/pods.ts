import { expect } from '@jest/globals';
import { NODE } from '@pentad/interop';
import { Lease } from '@pentad/shared-runtime';

/** What every provider's Pod does, however it was installed. Ends it. */
export async function expectSoundPod(cluster, pod) {
  const { metadata, spec } = pod.object;
  expect(await pod.probe('livenessProbe')).toBe(200);
  expect(await pod.probe('readinessProbe')).toBe(200);
  const holders = async () =>
    (await cluster.sandbox.client.list(Lease, { namespace: metadata.namespace })).map(
      (lease) => lease.spec.holderIdentity,
    );
  const itsOwn = expect.stringContaining(metadata.name);
  await cluster.eventually(async () => expect(await holders()).toContainEqual(itsOwn));

  const facts = `JSON.stringify({
    uid: process.getuid(),
    heapShare: v8.getHeapStatistics().heap_size_limit / process.constrainedMemory(),
    write: (() => { try { fs.writeFileSync('/app/file', '') } catch (error) { return error.code } })(),
  })`;
  const { heapShare, ...rest } = JSON.parse(await pod.container.exec(NODE, '--print', facts));
  expect(rest).toEqual({ uid: spec.containers[0].securityContext.runAsUser, write: 'EROFS' });
  expect(heapShare).toBeGreaterThanOrEqual(0.75);
  expect(heapShare).toBeLessThan(1);

  expect(await pod.stop()).toMatchObject({ code: 0 });
  expect(await holders()).not.toContainEqual(itsOwn);
  const user = `system:serviceaccount:${metadata.namespace}:${spec.serviceAccountName}`;
  expect(await cluster.sandbox.audit.requests({ user })).not.toEqual([]);
  expect(await cluster.sandbox.audit.requests({ user, code: 403 })).toEqual([]);
}
