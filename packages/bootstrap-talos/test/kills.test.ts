import { test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { PROVIDER, World } from './world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });

// resilience.test.ts has the first write, which is the bundle.
test.concurrent.each([
  ['the CA', 2],
  ['the data Secret', 3],
  ['the client config', 4],
  ['the status', 5],
])('a controller that is killed as it writes %s leaves one bundle and a valid config', async (_, write) => {
  await (await World.create(sandbox, { launch: false })).expectToSurviveKill(write);
});
