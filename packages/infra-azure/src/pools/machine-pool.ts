import { edit, type Client } from '@pentad/shared-runtime';
import { MachinePool, REPLICAS_MANAGED_BY_ANNOTATION } from '@pentad/shared-runtime/cluster-api';

/** Whether something else than the MachinePool decides how many instances there are. */
export function hasOutsideReplicas({ metadata }: MachinePool): boolean {
  return (metadata.annotations?.[REPLICAS_MANAGED_BY_ANNOTATION] ?? 'false') !== 'false';
}

export function editMachinePool(
  client: Client,
  object: MachinePool,
  change: (copy: MachinePool) => void,
): Promise<boolean> {
  return edit(client, { kind: MachinePool, object }, change);
}
