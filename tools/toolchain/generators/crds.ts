import { crdOf, type Provider } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import type { Generated } from '../generated.ts';

const HEADER = '# Generated from src/api by `npm run generate`. Do not edit.\n';

export function generateCrds({ name, resources }: Provider): Generated {
  const folder = `packages/${name}/config/crd`;
  const files = resources.map((resource): [string, string] => [
    `${folder}/${resource.group}_${resource.plural}.yaml`,
    HEADER + formatYamlDocuments([crdOf(resource)]),
  ]);
  return { files: Object.fromEntries(files), folders: [folder] };
}
