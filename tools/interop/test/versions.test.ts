import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { formatJson, run, writeFiles } from '@pentad/release';
import { scratchDirectory } from '@pentad/sandbox';
import { providerNames } from '@pentad/toolchain/workspace';
import { copyCheckout, lendPackages, SHELL } from './support/checkout.ts';

const scratch = scratchDirectory();
afterAll(() => scratch[Symbol.asyncDispose]());
const cwd = scratch.path;
const git = await copyCheckout(cwd);
await lendPackages(cwd);

const env = { ...SHELL, NX_ISOLATE_PLUGINS: 'false', npm_config_offline: 'true' };
const node = async (...args) => stripVTControlCharacters(await run(process.execPath, args, { cwd, env }));
const nx = (...args) => node('node_modules/.bin/nx', ...args);
const affected = (...args) => node('tools/release/src/commands/affected.ts', '--base', start, ...args);
const read = (file) => readFile(path.join(cwd, file), 'utf8');
const versionOf = async (name) => JSON.parse(await read(`packages/${name}/package.json`)).version;

async function editJson(file, change) {
  const value = JSON.parse(await read(file));
  change(value);
  await writeFile(path.join(cwd, file), formatJson(value));
}

async function commit(message, files = {}) {
  await writeFiles(cwd, files);
  await git('add', '--all');
  await git('commit', '--message', message);
}

// A second provider, which alone uses one library, and whose tests use the sandbox, a simulator and another provider.
const second = {
  name: '@pentad/second',
  version: '1.0.0',
  dependencies: { '@pentad/shared-runtime': '*', 'only-second': '^1.0.0' },
  devDependencies: { '@pentad/bootstrap-talos': '*', '@pentad/sandbox': '*', '@pentad/simulator': '*' },
};
const project = (await read('packages/bootstrap-talos/project.json')).replaceAll('bootstrap-talos', 'second');
await editJson('package-lock.json', ({ packages }) => {
  packages['packages/second'] = second;
  packages['node_modules/@pentad/second'] = { resolved: 'packages/second', link: true };
  packages['node_modules/only-second'] = { version: '1.0.0' };
});
await commit('chore: add a provider', {
  'packages/second/package.json': formatJson(second),
  'packages/second/project.json': project,
  'charts/second/project.json': (await read('charts/bootstrap-talos/project.json')).replace(
    'bootstrap-talos',
    'second',
  ),
  'tools/simulators/simulator/package.json': formatJson({ name: '@pentad/simulator', version: '0.0.0', private: true }),
});
const providers = [...providerNames(), 'second'];
const released = {};
for (const name of ['shared-runtime', 'cli', ...providers]) {
  released[name] = await versionOf(name);
  await git('tag', `${name}@${released[name]}`);
}
const start = (await git('rev-parse', 'HEAD')).trim();
beforeEach(() => git('reset', '--hard', start));

/** The part of each version that a dry run raises. */
async function bumps() {
  const output = await nx('release', 'version', '--dry-run');
  const written = output.matchAll(/New version (\S+) written to manifest: packages\/([^/]+)/g);
  return Object.fromEntries(
    [...written].map(([, version, name]) => {
      const raised = version.split('.').findIndex((part, index) => part !== released[name].split('.')[index]);
      return [name, ['major', 'minor', 'patch'][raised]];
    }),
  );
}

const everyProvider = Object.fromEntries(providers.map((name) => [name, 'patch']));

test.each([
  [
    'feat(shared-runtime): a',
    'packages/shared-runtime/src/a.ts',
    { 'shared-runtime': 'minor', cli: 'patch', ...everyProvider },
  ],
  ['feat(cli): a', 'packages/cli/src/a.ts', { cli: 'minor' }],
  ['fix(charts): a', 'charts/library/templates/_a.tpl', everyProvider],
  ['feat(bootstrap-talos): a', 'packages/bootstrap-talos/src/a.ts', { 'bootstrap-talos': 'minor' }],
  ['fix(bootstrap-talos): a', 'charts/bootstrap-talos/templates/a.yaml', { 'bootstrap-talos': 'patch' }],
  ['feat(second)!: a', 'packages/second/src/a.ts', { second: 'major' }],
  ['test(second): a', 'packages/second/test/a.ts', {}],
])('"%s" in %s releases just what ships that file', async (message, file, expected) => {
  await commit(message, { [file]: '' });
  expect(await bumps()).toEqual(expected);
});

test('a change to the sandbox or to a simulator releases nothing, and has every provider tested', async () => {
  await commit('feat(sandbox): a', { 'tools/sandbox/src/a.ts': '' });
  await editJson('package-lock.json', ({ packages }) => {
    packages['tools/simulators/simulator'] = { name: '@pentad/simulator', version: '0.0.0' };
    packages['node_modules/@pentad/simulator'] = { resolved: 'tools/simulators/simulator', link: true };
    packages['node_modules/only-simulator'] = { version: '1.0.0' };
  });
  await commit('feat: a', { 'tools/simulators/simulator/src/a.ts': '' });
  expect(await bumps()).toEqual({});
  expect(await affected()).toBe(`providers=${JSON.stringify(providerNames())}\nshared=true\n`);
});

test('an update of a library releases only the provider that uses it', async () => {
  await editJson('package-lock.json', ({ packages }) => (packages['node_modules/only-second'].version = '1.0.1'));
  await commit('fix(deps): update only-second');
  expect(await bumps()).toEqual({ second: 'patch' });
});

test("a change to one provider's chart has only that provider tested", async () => {
  await commit('fix(second): a', { 'charts/second/templates/a.yaml': '' });
  expect(await affected()).toBe('providers=[]\nshared=false\n');
  await commit('fix(bootstrap-talos): a', { 'charts/bootstrap-talos/templates/a.yaml': '' });
  expect(await affected('--provider', '')).toBe('providers=["bootstrap-talos"]\nshared=false\n');
  await expect(affected('--provider', 'bootstrap-talos, tallos')).rejects.toThrow('no provider named "tallos"');
});

test('a release commits and tags one version for the program, the chart and the changelog', async () => {
  await commit('feat(bootstrap-talos): sing', { 'packages/bootstrap-talos/src/a.ts': '' });
  await nx('release', '--skip-publish');
  const version = await versionOf('bootstrap-talos');
  expect(version).not.toBe(released['bootstrap-talos']);
  expect(await git('tag', '--points-at', 'HEAD')).toBe(`bootstrap-talos@${version}\n`);
  expect(await git('status', '--porcelain')).toBe('');
  expect(await read('packages/bootstrap-talos/CHANGELOG.md')).toMatch(new RegExp(`^#+ ${version}[^]*sing`));
  expect(await read('packages/bootstrap-talos/CHANGELOG.md')).not.toContain('Unreleased');
  expect(JSON.parse(await read('package-lock.json')).packages['packages/bootstrap-talos'].version).toBe(version);
  expect(await read('charts/bootstrap-talos/Chart.yaml')).toContain(`version: ${version}\nappVersion: v${version}\n`);
  await git('tag', '--delete', `bootstrap-talos@${version}`);
});

test('a first release names its version, and releases nothing else', async () => {
  const names = ['shared-runtime', 'second'];
  await git('tag', '--delete', ...Object.entries(released).map((entry) => entry.join('@')));
  for (const name of names)
    await nx('release', released[name], `--projects=${name}`, '--first-release', '--skip-publish');
  expect((await git('tag')).trim().split('\n')).toEqual(names.map((name) => `${name}@${released[name]}`).toSorted());
  expect(await read('packages/second/CHANGELOG.md')).toMatch(/^#+ 1\.0\.0/);
  expect(await versionOf('bootstrap-talos')).toBe(released['bootstrap-talos']);
});
