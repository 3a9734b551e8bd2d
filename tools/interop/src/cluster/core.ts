import path from 'node:path';
import { writeFiles } from '@pentad/release';
import { Child, freePort, LOOPBACK, type Sandbox } from '@pentad/sandbox';
import { decodeSecretData, Secret } from '@pentad/shared-runtime';
import { issueCertificates } from './cert-manager.ts';
import { Deployment } from './kinds.ts';
import { CLUSTER_API } from './programs.ts';
import type { ServiceNetwork } from './service-network.ts';

const namespace = 'capi-system';

/** Runs the real core manager in place of the Deployment that clusterctl installed, under that Deployment's account. */
export async function startCoreManager(sandbox: Sandbox, network: ServiceNetwork): Promise<Child> {
  const { client } = sandbox;
  await issueCertificates(client, namespace);
  const home = sandbox.directory();
  await writeFiles(home, decodeSecretData(await client.get(Secret, { namespace, name: 'capi-webhook-service-cert' })));
  const token = await sandbox.serviceAccountToken({ namespace, name: 'capi-manager' });
  const [port, health] = [await freePort(), `${LOOPBACK}:${await freePort()}`];
  const args = [
    `--kubeconfig=${sandbox.writeKubeconfig({ token })}`,
    `--webhook-cert-dir=${home}`,
    `--webhook-port=${port}`,
    `--health-addr=${health}`,
    '--diagnostics-address=0',
    '--feature-gates=ClusterTopology=true',
  ];
  const logFile = path.join(sandbox.access.directory, 'logs/cluster-api.log');
  const manager = new Child(CLUSTER_API.manager, args, { env: { HOME: home }, logFile });
  sandbox.defer(() => manager.kill());

  const { spec } = await client.get(Deployment, { namespace, name: 'capi-controller-manager' });
  const ports = { 'webhook-server': { host: LOOPBACK, port } };
  network.add({ namespace, labels: spec?.template.metadata?.labels ?? {}, ports });
  await manager.until(async () => (await fetch(`http://${health}/readyz`, { headers: { connection: 'close' } })).ok);
  return manager;
}
