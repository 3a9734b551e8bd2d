// A tenant can write what is stored in their namespace, so the controller and the planner read only so much of it.
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Secret } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import { renderReport } from '../src/planner/comments.ts';
import { readablePlanOf } from '../src/plans/readable.ts';
import { save } from '../src/storage/document.ts';
import { planLocation } from '../src/storage/locations.ts';
import { readPlainState, secretName } from '../src/tofu/kubernetes-state.ts';

const sandbox = await useSandbox({});
const { client } = sandbox;
const namespace = await sandbox.namespace();

test('a state that unpacks to more than the reader has room for is left to the CLI', async () => {
  const location = { namespace, suffix: 'app', workspace: 'default' };
  const text = JSON.stringify({ version: 4, serial: 7, resources: [] }).padEnd(MIB);
  const data = { tfstate: gzipSync(text).toString('base64') };
  await client.create(Secret, { metadata: { namespace, name: secretName(location) }, data });
  expect(await readPlainState(client, location, MIB)).toMatchObject({ serial: 7 });
  expect(await readPlainState(client, location, MIB - 1)).toBeUndefined();
});

test('of a long plan only the start is read for a comment, which says so even when it has addresses alone', async () => {
  const metadata = { namespace, name: 'app', uid: 'uid', generation: 1 };
  const object = { metadata, spec: {}, status: { plan: { pending: 'plan-main' } } };
  const text = ['first', 'second', 'third'].map((name) => `  # ${name} will be destroyed\n`.padEnd(MIB - 1)).join('\n');
  await save(client, { ...planLocation(object, 'human', 'plan-main'), owner: undefined }, Buffer.from(text));
  expect((await readablePlanOf(client, object, { format: 'human' })) === text).toBe(true);

  const plan = await readablePlanOf(client, object, { format: 'human', maxMiB: 2 });
  const result = { type: 'planned', summary: '3 to destroy' };
  const subject = { marker: '', primary: object, copyName: 'app-pr-1', commit: 'abc', maxLength: 65_000 };
  expect(renderReport({ ...subject, result, plan, showsValues: false, folds: false })).toContain(
    '# first will be destroyed\n# second will be destroyed\n# ... the rest is left out\n',
  );
});
