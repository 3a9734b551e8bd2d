import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { componentsFile, providerLabel, repositoryFiles, run, withDefaults } from '@pentad/release';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import { loadProvider } from '@pentad/toolchain/providers';
import { providerNames, ROOT } from '@pentad/toolchain/workspace';

describe.each(providerNames())('%s', (name) => {
  test('its chart passes helm lint as it lies in the checkout', async () => {
    expect(await run('helm', ['lint', '--strict', path.join(ROOT, 'charts', name)])).toContain('0 chart(s) failed');
  });

  test('its repository is one that clusterctl takes, and every part has its version', async () => {
    const provider = await loadProvider(name);
    const files = await repositoryFiles(provider, 'localhost/mirror');
    const objects = parseYamlDocuments(files[componentsFile(provider)], 'the components');
    expect(objects.filter(({ kind }) => kind === 'Namespace')).toHaveLength(1);
    for (const { metadata } of objects)
      expect(metadata.labels['cluster.x-k8s.io/provider']).toBe(providerLabel(provider));

    const { spec } = withDefaults(objects.find(({ kind }) => kind === 'Deployment'));
    const image = `localhost/mirror/${name}:v${provider.version}`;
    expect(spec.template.spec.containers).toMatchObject([{ name: 'manager', image }]);
    expect(spec.selector.matchLabels).toMatchObject(provider.install.selector);
    const [major, minor] = provider.version.split('.').map(Number);
    const [{ releaseSeries }] = parseYamlDocuments(files['metadata.yaml'], 'the metadata');
    expect(releaseSeries.at(-1)).toEqual({ major, minor, contract: provider.clusterctl.contract });
    const json = async (file) => JSON.parse(await readFile(path.join(ROOT, file), 'utf8'));
    expect((await json(`packages/${name}/package.json`)).version).toBe(provider.version);
    expect((await json('package.json')).bin[name]).toBe(`packages/${name}/dist/main.mjs`);
  });
});

test('the workflows pass actionlint', async () => {
  const files = await readdir(path.join(ROOT, '.github/workflows'));
  expect(
    await run(
      'actionlint',
      files.map((file) => `.github/workflows/${file}`),
      { cwd: ROOT },
    ),
  ).toBe('');
});
