import { generateBundle, parseContract, renderMachineConfig } from '../../src/talos/index.ts';
import { documentsOf } from './talosctl.ts';

/** Of a contract before RSA keys, which are slow to make. Every contract accepts it. */
export const bundle = await generateBundle(parseContract('v1.6'), new Date());

/** The same cluster that `generateConfig` asks talosctl for. */
export function baseAt(version: string, overrides = {}) {
  return {
    type: 'controlplane' as const,
    contract: parseContract(version),
    bundle,
    clusterName: 'demo',
    endpoint: { host: '192.0.2.1', port: 6443 },
    kubernetesVersion: 'v1.34.1',
    ...overrides,
  };
}

export function render(base, patches: string[] = [], configPatches = []) {
  const strategicPatches = patches.map((text, index) => ({ label: `strategicPatches[${index}]`, text }));
  const rendered = renderMachineConfig({ base, strategicPatches, configPatches });
  const documents = documentsOf(rendered.text);
  return { ...rendered, documents, main: documents[0], ofKind: (name) => documents.find(({ kind }) => kind === name) };
}
