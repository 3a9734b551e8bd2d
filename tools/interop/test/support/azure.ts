import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Deployment } from '@pentad/interop';
import { loadSetup } from '@pentad/sandbox';
import { ConfigMap } from '@pentad/shared-runtime';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import { loadProvider, providerDirectory } from '@pentad/toolchain/providers';

export const provider = await loadProvider('infra-azure');
export const { AzureCluster, AzureClusterIdentity, AzureMachine, AzureMachinePool, AzureManagedMachinePool } =
  Object.fromEntries(provider.resources.map((resource) => [resource.kind, resource]));
export const deployment = { namespace: 'capz-system', name: 'capz-controller-manager' };

export async function readExample() {
  const file = path.join(providerDirectory(provider.name), 'examples/talos-cluster.yaml');
  return parseYamlDocuments(await readFile(file, 'utf8'), file);
}

/** Starts the simulator, and says what the installed Deployment must gain to use it, in the chart's terms. */
export async function simulateAzure(sandbox, namespace) {
  const { azure } = await sandbox.startServices(await loadSetup(provider.name), { namespace });
  const metadata = { namespace: deployment.namespace, name: 'ca' };
  await sandbox.client.create(ConfigMap, { metadata, data: { 'ca.pem': sandbox.access.tls.ca } });
  const values = {
    extraArgs: [`--resource-manager-endpoint=${azure.url}`, `--authority-host=${azure.url}`],
    extraEnv: [{ name: 'SSL_CERT_FILE', value: '/ca/ca.pem' }],
    volumes: [{ name: 'ca', configMap: { name: 'ca' } }],
    volumeMounts: [{ name: 'ca', mountPath: '/ca' }],
  };
  return { azure, values, reach: [Number(new URL(azure.url).port)] };
}

/** Runs the Deployment that clusterctl installed, which has no variables for those additions. */
export async function runAgainstSimulator(cluster, resources = []) {
  const { azure, values, reach } = await simulateAzure(cluster.sandbox);
  azure.load(resources);
  const append = (list, items) => items.map((value) => ({ op: 'add', path: `/spec/template/spec/${list}/-`, value }));
  await cluster.sandbox.client.patch(Deployment, deployment, [
    ...append('containers/0/args', values.extraArgs),
    ...append('containers/0/env', values.extraEnv),
    ...append('containers/0/volumeMounts', values.volumeMounts),
    ...append('volumes', values.volumes),
  ]);
  return { azure, pod: await cluster.runProvider(provider, { ...deployment, reach }) };
}
