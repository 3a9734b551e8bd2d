import path from 'node:path';
import type { Provider } from '@pentad/shared-runtime';
import type { Generated } from '@pentad/toolchain/generated';
import { ROOT } from '@pentad/toolchain/workspace';
import { format, getFileInfo, resolveConfig } from 'prettier';
import { PLACEHOLDER_REPOSITORY } from '../settings.ts';
import { chartFiles } from './chart.ts';
import { optionsOf } from './options.ts';

/** What `charts/<name>/` gets from the declaration. Other files in it are the chart's own. */
export async function generateChart(provider: Provider): Promise<Generated> {
  const folder = `charts/${provider.name}`;
  const options = await optionsOf(provider, { root: ROOT, repository: PLACEHOLDER_REPOSITORY });
  const files: Record<string, string> = {};
  for (const [name, text] of Object.entries(chartFiles(provider, options))) {
    files[`${folder}/${name}`] = await formatted(path.join(ROOT, folder, name), text);
  }
  const links = {
    [`${folder}/charts/library`]: '../../library',
    [`${folder}/files/crds`]: `../../../packages/${provider.name}/config/crd`,
    [`${folder}/files/monitoring`]: '../../../docs/monitoring',
  };
  return { files, links };
}

/** As Prettier would leave it. */
export async function formatted(filepath: string, text: string): Promise<string> {
  const { ignored, inferredParser } = await getFileInfo(filepath, { ignorePath: path.join(ROOT, '.prettierignore') });
  return ignored || !inferredParser ? text : format(text, { ...(await resolveConfig(filepath)), filepath });
}
