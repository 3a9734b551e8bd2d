import path from 'node:path';
import type { Provider } from '@pentad/shared-runtime';
import type { Generated } from '@pentad/toolchain/generated';
import { ROOT } from '@pentad/toolchain/workspace';
import { formatted } from '../chart/generate.ts';

/** Tests use the tools, which alone keep their npm names, and other providers. No release holds them. */
const TEST_ONLY = ['!@pentad/*', '!tag:provider'];

/** The nx projects of a provider and its chart. Their edges decide which changes release it. */
export async function generateProjects({ name }: Provider): Promise<Generated> {
  const chart = `${name}-chart`;
  const projects = {
    [`packages/${name}/project.json`]: { name, tags: ['provider'], implicitDependencies: [chart, ...TEST_ONLY] },
    [`charts/${name}/project.json`]: { name: chart, implicitDependencies: ['library-chart'] },
  };
  const files: Record<string, string> = {};
  for (const [file, project] of Object.entries(projects)) {
    files[file] = await formatted(path.join(ROOT, file), JSON.stringify(project));
  }
  return { files };
}
