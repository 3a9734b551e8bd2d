import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { run, type Sandbox } from '@pentad/sandbox';
import { defineKind, ownerReference, Secret } from '@pentad/shared-runtime';
import {
  Cluster,
  CLUSTER_NAME_LABEL,
  CLUSTER_SECRET_TYPE,
  CONTROL_PLANE_LABEL,
  kubeconfigSecretName,
  Machine,
} from '@pentad/shared-runtime/cluster-api';
import { valueAt } from '@pentad/shared-runtime/data';
import { timestamp } from '@pentad/shared-runtime/time';
import { applyManifest, type Cast } from './cast.ts';

export const TALOS = 'talos';

const MACHINES = ['talos-cp-1', 'talos-cp-2', 'talos-cp-3', 'talos-worker-1', 'talos-worker-2'];
const HostedControlPlane = defineKind({
  apiVersion: 'controlplane.cluster.x-k8s.io/v1beta2',
  kind: 'HostedControlPlane',
  plural: 'hostedcontrolplanes',
});

export async function buildTalosCluster(
  cast: Cast,
  { site, workload }: { site: string; workload: Sandbox },
): Promise<void> {
  const { sandbox, narrator, namespace, azure } = cast;
  await narrator.step('Applying a Cluster with three control plane and two worker Machines', async () => {
    const objects = await applyManifest(cast, 'talos.yaml');
    await writeKubeconfig(cast, workload);
    for (const NAME of MACHINES) {
      const isControlPlane = NAME.includes('-cp-');
      const LABELS = JSON.stringify(isControlPlane ? { [CONTROL_PLANE_LABEL]: '' } : {});
      objects.push(
        ...(await applyManifest(cast, 'machine.yaml', {
          NAME,
          LABELS,
          SIZE: 'Standard_D2s_v3',
          ROLE: isControlPlane ? 'controlplane' : 'worker',
        })),
      );
    }
    return `${objects.length} objects`;
  });
  await narrator.until('the resource group, the network and the load balancer', async () => {
    const host = (await sandbox.client.get(Cluster, { namespace, name: TALOS })).spec?.controlPlaneEndpoint?.host;
    return host ? `the endpoint is ${host}` : false;
  });
  await awaitMachines(cast, 'its Talos config', ({ spec }) => spec.bootstrap.dataSecretName);
  await reportControlPlane(cast);
  await awaitMachines(cast, 'its virtual machine', ({ spec }) => spec.providerID);
  narrator.say(`Azure now holds ${azure.resources().length} resources.`);
  await narrator.step("Running talosctl validate on each VM's custom data", async () => {
    for (const machine of await sandbox.client.list(Machine, { namespace })) await validate(cast, machine, site);
    return `all ${MACHINES.length} are valid, and label their node with the site ${site}`;
  });
  await narrator.kubectl('get', 'azuremachines', '-n', namespace);
}

function awaitMachines(
  { sandbox, narrator, namespace }: Cast,
  what: string,
  has: (machine: Machine) => unknown,
): Promise<void> {
  return narrator.until(`each Machine to get ${what}`, async () => {
    const count = (await sandbox.client.list(Machine, { namespace })).filter(has).length;
    return count === MACHINES.length && `${count} have`;
  });
}

/** Before anything else, since the real core dials whatever this Secret names. */
async function writeKubeconfig({ sandbox: { client }, namespace }: Cast, workload: Sandbox): Promise<void> {
  const ownerReferences = [ownerReference(await client.get(Cluster, { namespace, name: TALOS }))];
  await client.create(Secret, {
    metadata: {
      namespace,
      name: kubeconfigSecretName(TALOS),
      labels: { [CLUSTER_NAME_LABEL]: TALOS },
      ownerReferences,
    },
    type: CLUSTER_SECRET_TYPE,
    stringData: { value: workload.kubeconfigText() },
  });
}

function reportControlPlane({ sandbox, narrator, namespace }: Cast): Promise<void> {
  return narrator.step('Marking the control plane as up, as the Talos control plane provider would', async () => {
    const conditions = [
      { type: 'Available', status: 'True', reason: 'Available', lastTransitionTime: timestamp(new Date()) },
    ];
    const status = { initialization: { controlPlaneInitialized: true }, conditions };
    await sandbox.client.patch(HostedControlPlane, { namespace, name: TALOS, subresource: 'status' }, { status });
    return 'done';
  });
}

async function validate({ sandbox, azure }: Cast, { metadata, spec }: Machine, site: string): Promise<void> {
  const customData = valueAt(azure.get(spec.providerID?.replace('azure://', '') ?? ''), [
    'properties',
    'osProfile',
    'customData',
  ]);
  const config = Buffer.from(String(customData), 'base64').toString();
  if (!config.includes(`example.com/site: ${site}`)) throw new Error(`the config of ${metadata.name} lacks the site`);
  const directory = sandbox.directory();
  await writeFile(path.join(directory, 'config.yaml'), config);
  const options = { cwd: directory, env: { HOME: directory } };
  const { code, stderr } = await run('talosctl', ['validate', '--mode=cloud', '--config=config.yaml'], options);
  if (code !== 0) throw new Error(`talosctl refuses the config of ${metadata.name}: ${stderr}`);
}

/** Core leaves the control plane's Machines to their provider, so here they go first. */
export async function deleteTalosCluster({ sandbox: { client }, narrator, namespace, azure }: Cast): Promise<void> {
  await Promise.all(MACHINES.map((name) => client.delete(Machine, { namespace, name })));
  await narrator.until('the Machines to go', async () => {
    return (
      (await client.list(Machine, { namespace })).length === 0 &&
      `Azure still holds ${azure.resources().length} resources`
    );
  });
  await client.delete(Cluster, { namespace, name: TALOS });
  await narrator.until('the Talos cluster to go', async () => {
    return (
      !(await client.find(Cluster, { namespace, name: TALOS })) && azure.resources().length === 0 && 'Azure is empty'
    );
  });
}
