import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { formatJson, packRuntime, run, writeFiles } from '@pentad/release';
import { scratchDirectory } from '@pentad/sandbox';
import { ROOT } from '@pentad/toolchain/workspace';
import { installInto } from './support/checkout.ts';

const scratch = scratchDirectory();
afterAll(() => scratch[Symbol.asyncDispose]());
const cwd = await installInto(scratch.path, await packRuntime(scratch.path), '@types/node@24');

async function compile(source) {
  const compilerOptions = {
    module: 'nodenext',
    target: 'esnext',
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    types: ['node'],
  };
  await writeFiles(cwd, {
    'example.ts': source,
    'tsconfig.json': formatJson({ compilerOptions, files: ['example.ts'] }),
  });
  return run(process.execPath, [path.join(ROOT, 'node_modules/typescript/bin/tsc')], { cwd });
}

test.each(['', '/cluster-api', '/data', '/http', '/pki', '/time'])(
  'the entry point "%s" loads under node_modules, with every export',
  async (subpath) => {
    const name = `@pentad/shared-runtime${subpath}`;
    const script = `console.log(JSON.stringify(Object.keys(await import('${name}'))))`;
    const exported = JSON.parse(await run(process.execPath, ['--input-type=module', '--eval', script], { cwd }));
    expect(exported.toSorted()).toEqual(Object.keys(await import(name)).toSorted());
  },
);

test("the example in the runtime's README compiles against its packed types", async () => {
  const readme = await readFile(path.join(cwd, 'node_modules/@pentad/shared-runtime/README.md'), 'utf8');
  const [, example] = /^```ts\n([^]*?)^```/m.exec(readme);
  expect(example).toContain("from '@pentad/shared-runtime'");
  expect(await compile(example)).toBe('');
});

test('the packed types refuse a misuse', async () => {
  const misuse = "import { Secret } from '@pentad/shared-runtime';\nexport const plural: number = Secret.plural;\n";
  await expect(compile(misuse)).rejects.toThrow("Type 'string' is not assignable to type 'number'");
});
