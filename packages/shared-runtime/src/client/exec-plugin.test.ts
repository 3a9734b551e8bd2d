import { expect, jest, test } from '@jest/globals';
import { execPlugin, execSchema } from './exec-plugin.ts';

test('a plugin that never answers is given up at its time limit', async () => {
  const limit = new AbortController();
  const timeout = jest.spyOn(AbortSignal, 'timeout').mockReturnValueOnce(limit.signal);
  const exec = execSchema.parse({
    apiVersion: 'client.authentication.k8s.io/v1',
    command: 'sleep',
    args: ['600'],
    interactiveMode: 'Never',
  });
  const asked = execPlugin(exec, { folder: '.', cluster: {} })({ tls: {}, headers: {} }, false);
  expect(timeout).toHaveBeenCalledWith(120_000);
  limit.abort();
  await expect(asked).rejects.toThrow('the credential plugin sleep gave no answer in 2m');
});
