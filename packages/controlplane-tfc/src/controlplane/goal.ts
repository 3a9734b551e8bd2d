import { isDeleting, type Run } from '@pentad/shared-runtime';
import { validEndpoint, type Cluster } from '@pentad/shared-runtime/cluster-api';
import type { JsonObject } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { TFCManagedControlPlane } from '../api/resources.ts';
import type { Goal } from '../runs/goal.ts';
import { checkOutputs } from '../runs/outputs.ts';
import { certificateExpiry, hasKubeconfig, writeKubeconfigs, type Target } from './kubeconfig.ts';

export const AVAILABLE = 'Available';

const outputsSchema = z.object({
  // Cloud providers give the endpoint as a URL as often as not.
  control_plane_endpoint_host: z
    .string()
    .min(1)
    .regex(/^[^\s/]+$/, 'expected a host, with no https:// and no path'),
  control_plane_endpoint_port: z.int().min(1).max(65_535),
  kubeconfig: z.string().regex(/clusters"?\s*:/, 'expected the text of a kubeconfig, not base64'),
});

export function controlPlaneGoal(target: Target): Goal {
  const { run, cluster } = target;
  const { spec } = run.object;
  const isPublished = async (): Promise<boolean> =>
    validEndpoint(spec.controlPlaneEndpoint) !== undefined && hasKubeconfig(target, { owned: true });
  return {
    call: {
      label: 'cluster',
      arguments: {
        cluster_name: cluster.metadata.name,
        kubernetes_version: spec.version,
        cluster_network: networkOf(cluster),
      },
      outputs: Object.keys(outputsSchema.shape),
    },
    kubernetesVersion: spec.version,
    isPublished,
    async restoreStatus() {
      if (validEndpoint(spec.controlPlaneEndpoint) && (await hasKubeconfig(target, { owned: false }))) showBuilt(run);
    },
    async publish(values, kubernetesVersion) {
      const outputs = checkOutputs(outputsSchema, values);
      await writeKubeconfigs(target, outputs.kubeconfig);
      spec.controlPlaneEndpoint = {
        host: outputs.control_plane_endpoint_host,
        port: outputs.control_plane_endpoint_port,
      };
      const status = (run.object.status ??= {});
      status.certificateExpiresAt = certificateExpiry(outputs.kubeconfig);
      const version = fullVersion(kubernetesVersion ?? '');
      if (version) Object.assign(status, { version, versions: [{ version }] });
      showBuilt(run);
    },
  };
}

function showBuilt({ object }: Run<TFCManagedControlPlane>): void {
  Object.assign((object.status ??= {}), { ready: true, initialized: true });
}

/** A cluster that has been built stays available through later runs, failed ones included. */
export function showAvailability({ object, conditions }: Run<TFCManagedControlPlane>): void {
  const status = (object.status ??= {});
  status.externalManagedControlPlane = true;
  // The Go provider's schema requires it, which matters on the way back.
  status.initialized ??= false;
  // Core reads only the newer fields, and must not see a running cluster lose them at the takeover.
  if (status.initialized) status.initialization = { controlPlaneInitialized: true, provisioned: true };
  if (status.terraform?.destroyed && !isDeleting(object)) {
    const message = 'The workspace shows that a later run of this object has destroyed the cluster';
    conditions.set({ type: AVAILABLE, status: 'False', reason: 'Destroyed', message });
  } else if (status.initialized && !isDeleting(object)) conditions.setTrue(AVAILABLE);
  else conditions.set({ type: AVAILABLE, status: 'False', reason: isDeleting(object) ? 'Deleting' : 'NotAvailable' });
}

function networkOf({ spec }: Cluster): JsonObject | undefined {
  if (!spec?.clusterNetwork) return undefined;
  const { apiServerPort, serviceDomain, pods, services } = spec.clusterNetwork;
  return {
    api_server_port: apiServerPort || undefined,
    service_domain: serviceDomain || undefined,
    cidr_blocks: services?.cidrBlocks ?? pods?.cidrBlocks,
    pod_cidr_blocks: pods?.cidrBlocks,
    service_cidr_blocks: services?.cidrBlocks,
  };
}

/** `1.24` as `v1.24.0`. `undefined` for a name such as `latest`, which core could not compare. */
function fullVersion(version: string): string | undefined {
  const [, minor, patch = '.0', suffix = ''] = /^v?(\d+\.\d+)(\.\d+)?([-+][\w.+-]+)?$/.exec(version) ?? [];
  return minor && `v${minor}${patch}${suffix}`;
}
