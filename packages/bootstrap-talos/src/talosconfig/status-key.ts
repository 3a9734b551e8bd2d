import { beside, defineKind, isKindNotServed, refersTo } from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import type { Scope } from './scope.ts';

export const TalosControlPlane = defineKind({
  apiVersion: 'controlplane.cluster.x-k8s.io/v1alpha3',
  kind: 'TalosControlPlane',
  plural: 'taloscontrolplanes',
});

/**
 * Whether the admin client config must stand in `status.talosConfig`, where anyone who may read TalosConfigs sees it.
 * Sidero's control plane provider reads it there only for a cluster with `controlPlaneConfig.init`.
 */
export async function isReadFromStatus({ cluster, run }: Scope): Promise<boolean> {
  const reference = cluster.spec?.controlPlaneRef;
  if (!reference || !refersTo(reference, TalosControlPlane)) return false;
  const controlPlane = await run.client
    .find(TalosControlPlane, beside(cluster, reference.name))
    .catch((error: unknown) => {
      if (!isKindNotServed(error)) throw error;
    });
  // While a move or a restore has yet to bring it, what is there stays.
  if (!controlPlane) return run.object.status?.talosConfig !== undefined;
  const init = valueAt(controlPlane, ['spec', 'controlPlaneConfig', 'init']) ?? {};
  // That provider writes an unset one as `{ generateType: "" }`, with empty fields beside it.
  return hasContent(init);
}

function hasContent(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).some(hasContent) : Boolean(value);
}
