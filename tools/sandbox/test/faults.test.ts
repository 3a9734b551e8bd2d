import { expect, test } from '@jest/globals';
import { ConfigMap, Event } from '@pentad/shared-runtime';
import { useSandbox } from '@pentad/sandbox/testing';

const sandbox = await useSandbox();
const namespace = await sandbox.namespace();
const draft = (name) => ({ metadata: { namespace, name } });

test('the nth write lands before its hook runs, and its reply is lost', async () => {
  const proxy = await sandbox.proxy();
  const client = sandbox.connect({ server: proxy.url });
  sandbox.defer(() => client.close());
  let stored;
  const hooked = proxy.atWrite(
    2,
    async () => (stored = await sandbox.client.find(ConfigMap, { namespace, name: 'second' })),
  );
  await client.create(ConfigMap, draft('first'));
  await client.create(Event, { ...draft('uncounted'), involvedObject: { namespace } });
  await expect(client.create(ConfigMap, draft('second'))).rejects.toThrow('cannot reach');
  await hooked;
  expect(stored).toBeDefined();
  await sandbox.eventually(async () => {
    expect(await sandbox.audit.writes({ namespace, resource: 'configmaps', name: 'second' })).toMatchObject([
      { code: 201 },
    ]);
  });
});
