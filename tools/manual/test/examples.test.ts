import { expect, test } from '@jest/globals';
import { run, useSandbox } from '@pentad/sandbox/testing';
import { formatYamlDocuments, parseYamlDocuments } from '@pentad/shared-runtime/data';
import { fluxCrds } from '@pentad/simulator-flux';
import { providerNames, ROOT } from '@pentad/toolchain/workspace';
import { filesLike, PAGES, read } from './files.ts';

const sandbox = await useSandbox({ providers: providerNames() });
await sandbox.installCrds(await fluxCrds('helm-controller'));

const inPages = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, text], index) => [`${page}, block ${index + 1}`, text]),
);
const inFiles = filesLike('packages/*/examples/*.yaml').map((file) => [file, read(file)]);
const examples = [...inFiles, ...inPages].flatMap(([source, text]) => {
  // Other YAML is a chart's values, a Talos patch or a program's settings.
  const objects = parseYamlDocuments(text, source).filter((document) => document.kind && document.metadata);
  return objects.length > 0 ? [[source, objects]] : [];
});

test.each(examples)('%s is admitted, with no unknown field', async (_, objects) => {
  const namespace = await sandbox.namespace({ core: false });
  const input = formatYamlDocuments(
    objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } })),
  );
  const args = ['apply', '--server-side', '--dry-run=server', '--validate=strict', '-f', '-'];
  expect(await sandbox.kubectl(args, { input })).toMatchObject({ code: 0 });
});

test('the chart takes the values of the HelmRelease in the manual', async () => {
  const [, [, { spec }]] = examples.find(([source]) => source.startsWith('docs/flux.md'));
  const args = ['template', `${ROOT}/charts/${spec.chartRef.name}`, '--values', '-'];
  const { stdout } = await run('helm', args, { input: formatYamlDocuments([spec.values]) });
  expect(stdout).toMatch(/kind: PodDisruptionBudget[^]*replicas: 2$/m);
});

test('every metric that the alerts and the dashboard name exists', async () => {
  const [{ groups }] = parseYamlDocuments(read('docs/monitoring/alerts.yaml'), 'the alerts');
  const { panels } = JSON.parse(read('docs/monitoring/dashboard.json'));
  const queries = [...groups.flatMap(({ rules }) => rules), ...panels.flatMap(({ targets }) => targets)];
  const named = new Set(queries.flatMap(({ expr }) => expr.match(/\b[a-z]+(_[a-z0-9]+)+\b(?!\()/g)));
  expect(named.size).toBeGreaterThan(10);

  // Between them, these two have every gauge of objects.
  const pages = ['bootstrap-talos', 'infra-terraform'].map(async (name) =>
    (await sandbox.launch(name, { namespace: await sandbox.namespace() })).metrics(),
  );
  const served = [...(await Promise.all(pages)).join('\n').matchAll(/^# TYPE (\S+) (\S+)/gm)].map(([, name, type]) =>
    type === 'histogram' ? `${name}_bucket` : name,
  );
  expect([...named].filter((name) => !served.includes(name))).toEqual([]);
});
