import { createHeld, type Sandbox } from '@pentad/sandbox';
import { encodeSecretData, ownerReference, Secret, type ObjectRef } from '@pentad/shared-runtime';
import { Cluster, kubeconfigSecretName } from '@pentad/shared-runtime/cluster-api';
import { HostedControlPlane } from './setup.ts';

/** A Cluster whose control plane is up. Its kubeconfig leads back to the sandbox, which saves an API server for each. */
export async function createCluster(sandbox: Sandbox, ref: ObjectRef, labels: Record<string, string>): Promise<void> {
  const { client } = sandbox;
  await client.create(HostedControlPlane, { metadata: ref });
  await reportAvailable(sandbox, ref);
  const controlPlaneRef = { apiGroup: HostedControlPlane.group, kind: HostedControlPlane.kind, name: ref.name };
  const cluster = await createHeld(client, Cluster, { metadata: { ...ref, labels }, spec: { controlPlaneRef } });
  await client.create(Secret, {
    metadata: { ...ref, name: kubeconfigSecretName(ref.name), ownerReferences: [ownerReference(cluster)] },
    data: encodeSecretData({ value: sandbox.kubeconfigText() }),
  });
}

/** Does the part of a control plane's own controller. */
export async function reportAvailable({ client }: Sandbox, ref: ObjectRef): Promise<void> {
  const conditions = [{ type: 'Available', status: 'True', reason: 'Available' }];
  const status = { initialization: { controlPlaneInitialized: true }, conditions };
  await client.patch(HostedControlPlane, { ...ref, subresource: 'status' }, { status });
}
