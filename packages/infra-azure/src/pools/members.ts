import { findCondition, hasAnnotation, isDeleting, isProtected } from '@pentad/shared-runtime';
import type { Machine } from '@pentad/shared-runtime/cluster-api';
import { DELETE_MACHINE_ANNOTATION } from '../api/names.ts';
import type { AzureMachinePoolMachine } from '../api/pool-resources.ts';
import { sameText } from '../arm/id.ts';

/** The little that is kept of one instance of a scale set. */
export interface Instance {
  id: string;
  name: string;
  instanceId: string;
  /** Azure reuses numbers, but not this. */
  vmId: string | undefined;
  providerId: string;
  state: string;
  /** Such as `running`, `stopped` or `deallocated`. */
  power: string | undefined;
  image: string;
  size: string;
  /** The state of its bootstrap extension. */
  bootstrap: string | undefined;
}

/** An instance with the objects that stand for it, or a member whose instance is gone. */
export interface Seat {
  name: string;
  instance?: Instance;
  member?: AzureMachinePoolMachine;
  machine?: Machine;
  stale: boolean;
}

const NODE_UNKNOWN = ['ConnectionDown', 'InspectionFailed', 'InternalError'];

/** What Cluster API last saw of the Node. While it cannot look, what the member last said stands. */
export function nodeOf({ member, machine }: Pick<Seat, 'member' | 'machine'>): { ready: boolean; seen: boolean } {
  const condition = findCondition(machine?.status?.conditions, 'NodeReady');
  const seen = !NODE_UNKNOWN.includes(condition?.reason ?? '');
  return { seen, ready: condition && seen ? condition.status === 'True' : member?.status?.ready === true };
}

export function isLeaving({ instance, member, machine }: Seat): boolean {
  return (
    !instance || sameText(instance.state, 'Deleting') || [member, machine].some((each) => each && isDeleting(each))
  );
}

export function isMarked({ member, machine }: Pick<Seat, 'member' | 'machine'>): boolean {
  return [member, machine].some((each) => each && hasAnnotation(each, DELETE_MACHINE_ANNOTATION));
}

export function isHeld({ member }: Seat): boolean {
  return member !== undefined && isProtected(member);
}
