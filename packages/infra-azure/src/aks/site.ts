import { asCluster } from '../api/aks-defaults.ts';
import type { AzureManagedControlPlane } from '../api/aks-resources.ts';
import type { Arm } from '../arm/arm.ts';
import { Layout } from '../cluster/layout.ts';
import { ManagedCluster } from '../resources/managed-cluster.ts';
import { fullSpecOf, type Services } from '../services.ts';

/** Where an AKS cluster is, for its control plane and for its pools. */
export interface AksSite {
  layout: Layout;
  clusterId: string;
  /** Set if it uses the preview version of the API. */
  apiVersion: string | undefined;
}

export function aksSiteOf(controlPlane: AzureManagedControlPlane, arm: Arm, { settings }: Services): AksSite {
  const spec = fullSpecOf(controlPlane);
  const layout = new Layout(asCluster(spec, 'resourceGroupName'), arm.subscription);
  const apiVersion = spec.enablePreviewFeatures ? settings.aksPreviewVersion : undefined;
  return { layout, apiVersion, clusterId: layout.id(ManagedCluster, controlPlane.metadata.name) };
}
