import { readFile } from 'node:fs/promises';
import { expect } from '@jest/globals';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { parseAllDocuments } from 'yaml';
import { AzureManagedControlPlane, AzureManagedMachinePool } from '../src/api/aks-resources.ts';
import { AzureMachinePool } from '../src/api/pool-resources.ts';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { cluster, machine, pool } from './world.ts';

/** Fills in clusterctl's variables, the innermost first. */
function render(text, variables) {
  const filled = text.replace(/\$\{(\w+)(?::[=-]([^${}]*))?\}/g, (_, name, fallback) => {
    expect({ name, value: variables[name] ?? fallback }).toEqual({ name, value: expect.anything() });
    return variables[name] ?? fallback;
  });
  return filled === text ? parseAllDocuments(text).map((document) => document.toJS()) : render(filled, variables);
}

export const FLAVORS = ['', '-private', '-talos', '-machinepool', '-aks'];

export async function renderFlavor(flavor, world) {
  return render(await readFile(new URL(`../templates/cluster-template${flavor}.yaml`, import.meta.url), 'utf8'), {
    CLUSTER_NAME: 'demo',
    NAMESPACE: world.namespace,
    KUBERNETES_VERSION: 'v1.34.3',
    AZURE_LOCATION: 'westeurope',
    AZURE_SUBSCRIPTION_ID: world.subscription,
    AZURE_TENANT_ID: 'tenant',
    AZURE_CLIENT_ID: 'client',
    AZURE_CLOUD_PROVIDER_IDENTITY_ID: `${world.group('ids')}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`,
    AZURE_TALOS_IMAGE_ID: '/CommunityGalleries/example/Images/talos-x64/Versions/1.12.0',
  });
}

/** Applies a template's Azure objects, with one Machine for each machine template, as core would make them. */
export async function bringUp(world, objects) {
  if (objects.some(({ kind }) => kind === AzureManagedControlPlane.kind)) {
    await world.apply(objects);
    for (const { metadata } of objects.filter(({ kind }) => kind === AzureManagedMachinePool.kind))
      await world.ready(AzureManagedMachinePool, metadata.name);
    return;
  }
  const ours = objects.filter(({ kind }) => kind.startsWith('Azure'));
  for (const { metadata } of ours) delete metadata.namespace;
  await world.apply(ours, cluster()[1]);
  await world.ready(AzureCluster);
  for (const { metadata, spec } of ours.filter(({ kind }) => kind === 'AzureMachineTemplate')) {
    await world.apply(
      machine(metadata.name, spec.template.spec, { controlPlane: metadata.name.endsWith('control-plane') }),
    );
    await world.ready(AzureMachine, metadata.name);
  }
  for (const { metadata } of ours.filter(({ kind }) => kind === AzureMachinePool.kind)) {
    const [data, , owner] = pool(metadata.name);
    await world.apply(data, owner);
    await world.ready(AzureMachinePool, metadata.name);
  }
}

export async function takeDown(world) {
  await world.remove(Cluster);
  expect(world.names()).toEqual([]);
}
