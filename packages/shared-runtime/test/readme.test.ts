import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from '@jest/globals';
import { scratchDirectory, useSandbox } from '@pentad/sandbox/testing';
import ts from 'typescript';
import { Secret } from '../src/api/builtin.ts';
import { defineKind } from '../src/api/kind.ts';
import { secretText } from '../src/api/secret-data.ts';
import { findCondition } from '../src/conditions/condition.ts';

const root = fileURLToPath(new URL('../../..', import.meta.url));
const readme = readFileSync(new URL('../README.md', import.meta.url), 'utf8');
const scratch = scratchDirectory();
const inScratch = (name) => path.join(scratch.path, name);
const files = [...readme.matchAll(/^```ts\n\/\/ (src\/\S+)\n(.*?)^```/gms)];
mkdirSync(inScratch('src'));
for (const [, name, source] of files) writeFileSync(inScratch(name), source);
symlinkSync(path.join(root, 'node_modules'), inScratch('node_modules'));
writeFileSync(inScratch('package.json'), '{ "type": "module" }');

const sandbox = await useSandbox({ providers: [scratch.path] });
afterAll(() => scratch[Symbol.asyncDispose]());
const Password = defineKind({ apiVersion: 'example.com/v1', kind: 'Password', plural: 'passwords' });

test("the README's controller compiles under the workspace's settings", () => {
  expect(files.map(([, name]) => name)).toEqual(['src/provider.ts', 'src/main.ts', 'src/main.test.ts']);
  const { options } = ts.getParsedCommandLineOfConfigFile(path.join(root, 'tsconfig.json'), {}, ts.sys);
  const names = files.map(([, name]) => inScratch(name));
  const program = ts.createProgram(names, options);
  // Only these: `npm run check` checks the runtime that they import.
  const problems = names.flatMap((name) => ts.getPreEmitDiagnostics(program, program.getSourceFile(name)));
  expect(problems.map(({ messageText }) => messageText)).toEqual([]);
}, 180_000);

test("the README's controller waits for a taken name, makes its Secret, and refuses a change", async () => {
  const { client } = sandbox;
  const ref = { namespace: await sandbox.namespace(), name: 'db' };
  const reaches = (reason) =>
    sandbox.eventually(
      async () => findCondition((await client.get(Password, ref)).status?.conditions, 'Ready')?.reason === reason,
    );
  await sandbox.launch('passwords', { namespace: ref.namespace });
  await client.create(Secret, { metadata: ref });
  await client.create(Password, { metadata: ref, spec: { bytes: 16 } });
  await reaches('SecretTaken');
  await client.delete(Secret, ref);
  await reaches('Ready');
  expect(secretText(await client.get(Secret, ref), 'password')).toMatch(/^[0-9a-f]{32}$/);
  await expect(client.patch(Password, ref, { spec: { bytes: 8 } })).rejects.toThrow('spec.bytes: cannot be changed');
});

test('the reference shows only names that exist', () => {
  const reference = readFileSync(new URL('../REFERENCE.md', import.meta.url), 'utf8');
  for (const section of reference.split(/^## /m).slice(1)) {
    const [, subpath] = /^`\/(\w+)`/.exec(section) ?? [];
    const entry = readFileSync(new URL(`../src/${subpath ? `entry-points/${subpath}` : 'index'}.ts`, import.meta.url));
    const names = [...section.matchAll(/^\| (`[^|]+)\|/gm)].flatMap(([, cell]) => cell.match(/\w+/g));
    expect(names).not.toEqual([]);
    expect(String(entry).match(/\w+/g)).toEqual(expect.arrayContaining(names));
  }
});
