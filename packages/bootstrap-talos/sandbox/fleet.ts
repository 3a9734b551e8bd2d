import { createHeld } from '@pentad/sandbox';
import type { Client, ObjectRef } from '@pentad/shared-runtime';
import { Cluster, CONTROL_PLANE_LABEL, Machine } from '@pentad/shared-runtime/cluster-api';
import { TalosConfig } from '../src/api/resources.ts';

/** A Cluster with no infrastructure to wait for. */
export function createCluster(client: Client, metadata: ObjectRef): Promise<Cluster> {
  return createHeld(client, Cluster, { metadata, spec: { controlPlaneEndpoint: { host: '192.0.2.10', port: 6443 } } });
}

/** A Machine, and the TalosConfig of the same name that it refers to. */
export async function createMachine(
  client: Client,
  metadata: ObjectRef,
  { clusterName, generateType }: { clusterName: string; generateType: 'controlplane' | 'worker' },
): Promise<[Machine, TalosConfig]> {
  const strategicPatches = ['machine: {install: {disk: /dev/sda}}'];
  const config = await client.create(TalosConfig, {
    metadata,
    spec: { generateType, talosVersion: 'v1.12', strategicPatches, hostname: { source: 'MachineName' } },
  });
  const configRef = { apiGroup: TalosConfig.group, kind: TalosConfig.kind, name: metadata.name };
  const machine = await createHeld(client, Machine, {
    metadata: { ...metadata, labels: generateType === 'controlplane' ? { [CONTROL_PLANE_LABEL]: '' } : {} },
    spec: { clusterName, version: 'v1.34.3', bootstrap: { configRef } },
  });
  return [machine, config];
}
