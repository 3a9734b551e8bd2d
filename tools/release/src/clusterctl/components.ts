import path from 'node:path';
import type { Provider } from '@pentad/shared-runtime';
import { formatYamlDocuments, parseYamlDocuments } from '@pentad/shared-runtime/data';
import { ROOT } from '@pentad/toolchain/workspace';
import { Document, Scalar, visit } from 'yaml';
import { chartData } from '../chart/data.ts';
import { stageChart } from '../chart/stage.ts';
import { writeFiles } from '../files.ts';
import { run, scratchFolder } from '../run.ts';
import { PLACEHOLDER_REPOSITORY } from '../settings.ts';
import { componentsNamespace, providerLabel } from './identity.ts';
import { escapeVariables, hasVariable, mapStrings, withDefaults } from './variables.ts';

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
}

/** The clusterctl components. They are the chart, rendered, so the two cannot drift apart. */
export async function componentsOf(
  provider: Provider,
  { repository = PLACEHOLDER_REPOSITORY, root = ROOT } = {},
): Promise<string> {
  const namespace = componentsNamespace(provider);
  await using scratch = await scratchFolder();
  const chart = await stageChart(provider, { repository, root, folder: scratch.path });
  await writeFiles(chart, { 'files/provider.yaml': formatYamlDocuments([chartData(provider)]) });
  const rendered = await run(
    'helm',
    ['template', provider.install.prefix, chart, '--namespace', namespace, '--values', '-', '--no-hooks'],
    {
      input: JSON.stringify(provider.install.components?.values ?? {}),
      env: { ...process.env, KUBECONFIG: path.join(scratch.path, 'none') },
    },
  );
  const objects = parseYamlDocuments(rendered, `the chart of ${provider.name}`) as Manifest[];
  return [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, ...objects]
    .map((object) => formatComponent(asComponent(object, provider)))
    .join('---\n');
}

function asComponent(object: Manifest, provider: Provider): Manifest {
  const labels = { ...object.metadata.labels, 'cluster.x-k8s.io/provider': providerLabel(provider) };
  const labelled = { ...object, metadata: { ...object.metadata, labels } };
  return JSON.parse(JSON.stringify(labelled), (key, value: unknown) => {
    const isHelms = key.startsWith('helm.sh/') || (key === 'app.kubernetes.io/managed-by' && value === 'Helm');
    return isHelms || (key === 'annotations' && JSON.stringify(value) === '{}') ? undefined : value;
  }) as Manifest;
}

function formatComponent(object: Manifest): string {
  if (object.kind === 'CustomResourceDefinition') return formatYamlDocuments([mapStrings(object, escapeVariables)]);
  // Throws for a variable that has no default.
  withDefaults(object);
  const document = new Document(object, { version: '1.1' });
  // clusterctl substitutes before it parses, so a bare variable could turn into a boolean or null.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && hasVariable(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, directives: false });
}
