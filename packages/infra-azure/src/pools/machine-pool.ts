import { edit, MachinePool, REPLICAS_MANAGED_BY_ANNOTATION, type Client } from '@pentad/shared-runtime';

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
