import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import path from 'node:path';
import { crdOf, resourceName, type Provider } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { writeFiles } from '../files.ts';
import { chartFiles } from './chart.ts';
import { optionsOf } from './options.ts';

export interface StageOptions {
  /** The checkout. */
  root: string;
  repository: string;
  folder: string;
}

/** Writes the chart as it is published, with no links and with its images in `repository`. Returns its folder. */
export async function stageChart(provider: Provider, { root, repository, folder }: StageOptions): Promise<string> {
  const source = path.join(root, 'charts', provider.name);
  const chart = path.join(folder, provider.name);
  const links = ['charts/library', 'files/crds', 'files/monitoring'].map((link) => path.join(source, link));
  if (existsSync(source)) await cp(source, chart, { recursive: true, filter: (file) => !links.includes(file) });
  await cp(path.join(root, 'charts/library'), path.join(chart, 'charts/library'), {
    recursive: true,
    dereference: true,
  });
  await cp(path.join(root, 'docs/monitoring'), path.join(chart, 'files/monitoring'), { recursive: true });
  await writeFiles(chart, chartFiles(provider, await optionsOf(provider, { root, repository })));
  for (const resource of provider.resources) {
    await writeFiles(chart, { [`files/crds/${resourceName(resource)}.yaml`]: formatYamlDocuments([crdOf(resource)]) });
  }
  return chart;
}
