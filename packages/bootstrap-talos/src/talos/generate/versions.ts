import { cloneJson, setValueAt, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import { isAtLeast, parseContract, type Contract } from '../contract.ts';
import type { Topic } from '../moves/table.ts';
import { firstLayout } from './first-layout.ts';
import { AUDIT_POLICY, NO_LOAD_BALANCER_LABEL, POD_SECURITY } from './policies.ts';
import { resolveSettings, type GeneratedBase, type Settings } from './settings.ts';
import { splitLayout } from './split-layout.ts';

/** How one contract differs from the one before. Keys are dotted paths in the main document. */
interface Change {
  remove?: string[];
  /** Removed too, unless their topic is kept in the main document. */
  moved?: string[];
  set?: JsonObject;
  setOnControlPlane?: JsonObject;
  /** The documents that follow the main one, in place of those so far. */
  documents?: JsonObject[];
}

/** Oldest first. A new Talos version is one more entry. */
const CHANGES: Record<string, (settings: Settings) => Change> = {
  'v1.1': () => ({ setOnControlPlane: { 'cluster.apiServer.admissionControl': [POD_SECURITY] } }),
  'v1.2': () => ({
    set: {
      'machine.kubelet.defaultRuntimeSeccompProfileEnabled': true,
      'machine.features.stableHostname': true,
      'machine.registries.mirrors': { 'k8s.gcr.io': { endpoints: ['https://registry.k8s.io', 'https://k8s.gcr.io'] } },
      'cluster.discovery.registries.kubernetes.disabled': true,
    },
  }),
  'v1.3': ({ bundle }) => ({
    remove: ['machine.registries'],
    set: { 'machine.kubelet.disableManifestsDirectory': true, 'machine.features.apidCheckExtKeyUsage': true },
    setOnControlPlane: {
      'cluster.secretboxEncryptionSecret': bundle.secrets.secretboxencryptionsecret || undefined,
      'cluster.apiServer.auditPolicy': AUDIT_POLICY,
    },
  }),
  'v1.5': () => ({ set: { 'machine.features.diskQuotaSupport': true } }),
  'v1.6': () => ({ set: { 'machine.features.kubePrism': { enabled: true, port: 7445 } } }),
  'v1.7': () => ({ set: { 'machine.features.hostDNS.enabled': true } }),
  'v1.8': ({ clusterName }) => ({
    set: { 'machine.features.hostDNS.forwardKubeDNSToHost': true, 'cluster.clusterName': clusterName },
    setOnControlPlane: { 'machine.nodeLabels': NO_LOAD_BALANCER_LABEL },
  }),
  'v1.12': () => ({
    remove: [
      ...under('machine.features', ['rbac', 'stableHostname', 'apidCheckExtKeyUsage']),
      ...under('cluster.apiServer', ['certSANs', 'disablePodSecurityPolicy']),
    ],
    set: { 'machine.install.grubUseUKICmdline': true },
    documents: [{ kind: 'HostnameConfig', auto: 'stable' }],
  }),
  'v1.13': ({ hostname }) => ({ remove: hostname ? [] : ['machine.network'] }),
  'v1.14': (settings) => ({
    moved: [
      ...under('machine', ['kubelet', 'network', 'install', 'nodeLabels', 'features.kubePrism', 'features.hostDNS']),
      ...under('cluster', ['id', 'secret', 'discovery', 'controlPlane', 'clusterName', 'network']),
      ...under('cluster', ['aescbcEncryptionSecret', 'secretboxEncryptionSecret', 'ca', 'aggregatorCA']),
      ...under('cluster', ['serviceAccount', 'apiServer', 'controllerManager', 'proxy', 'scheduler']),
    ],
    documents: splitLayout(settings),
  }),
};

export const NEWEST_CONTRACT: Contract = parseContract(Object.keys(CHANGES).at(-1) ?? '');

function under(parent: string, keys: string[]): string[] {
  return keys.map((key) => `${parent}.${key}`);
}

/** From 1.12 the hostname has a document of its own, which is patched in last. */
export function hasHostnameDocument(contract: Contract): boolean {
  return isAtLeast(contract, '1.12');
}

/** The config before any patch, main document first. The topics in `keptOld` stay in the main document. */
export function generateDocuments(base: GeneratedBase, keptOld: readonly Topic[] = []): JsonObject[] {
  const settings = resolveSettings(base);
  const main = firstLayout(settings);
  const oldPaths = keptOld.flatMap(({ old }) => old);
  let documents: JsonObject[] = [];
  for (const [version, describe] of Object.entries(CHANGES)) {
    if (!isAtLeast(base.contract, version)) break;
    const change = describe(settings);
    const removed = [...(change.remove ?? []), ...(change.moved?.filter((path) => !oldPaths.includes(path)) ?? [])];
    for (const path of removed.map((dotted) => dotted.split('.'))) {
      if (valueAt(main, path) !== undefined) setValueAt(main, path, undefined);
    }
    const values = { ...change.set, ...(settings.isControlPlane && change.setOnControlPlane) };
    for (const [path, value] of Object.entries(values)) setValueAt(main, path.split('.'), value);
    documents = change.documents ?? documents;
  }
  if (base.hostname && !hasHostnameDocument(base.contract)) {
    setValueAt(main, ['machine', 'network', 'hostname'], base.hostname);
  }
  const isKept = ({ kind }: JsonObject): boolean =>
    kind !== 'VolumeConfig' && keptOld.some(({ kinds }) => kinds.includes(String(kind)));
  documents = documents.filter((document) => !isKept(document));
  return cloneJson([main, ...documents.map((document) => ({ apiVersion: 'v1alpha1', ...document }))]);
}
