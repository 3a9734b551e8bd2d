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

/** As the controller renders: with Talos's rules, for nodes of this version. */
export function renderFor(base, patches: string[], version = base.contract) {
  return render({ ...base, target: { version, howToRaise: 'say so' } }, patches);
}

export function render({ target, ...base }, patches: string[] = [], configPatches = []) {
  const strategicPatches = patches.map((text, index) => ({ label: `strategicPatches[${index}]`, text }));
  const rendered = renderMachineConfig({ base, strategicPatches, configPatches, target });
  const documents = documentsOf(rendered.text);
  return { ...rendered, documents, main: documents[0], ofKind: (name) => documents.find(({ kind }) => kind === name) };
}
