import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import type { TfcSimulator } from '@pentad/simulator-tfc';

export const MODULES = path.join(import.meta.dirname, '../examples/modules');

/** Makes the example's workspaces, and returns its manifests with a token for them. */
export async function prepareExample(simulator: TfcSimulator): Promise<unknown[]> {
  for (const name of ['managed-cluster', 'managed-workers']) simulator.addWorkspace(name);
  const text = await readFile(path.join(MODULES, '../cluster.yaml'), 'utf8');
  const metadata = { name: 'terraform-cloud-token' };
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { value: simulator.token } },
    ...parseYamlDocuments(
      text.replace(/MODULES(\S+)/g, (_, name: string) => JSON.stringify(MODULES + name)),
      'the example',
    ),
  ];
}
