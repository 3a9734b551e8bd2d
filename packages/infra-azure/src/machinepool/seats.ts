import {
  annotate,
  edit,
  isDeleting,
  isOwnedBy,
  ownerReference,
  refersTo,
  removeFinalizer,
  type Run,
} from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL, Machine, type MachinePool } from '@pentad/shared-runtime/cluster-api';
import { sortedBy } from '@pentad/shared-runtime/data';
import { MACHINE_POOL_LABEL, MEMBER_FINALIZER, OWNED, POOL_LABEL, VM_ID_ANNOTATION } from '../api/names.ts';
import { AzureMachinePool, AzureMachinePoolMachine } from '../api/pool-resources.ts';
import { fnv1a } from '../arm/id.ts';
import { shardOf } from '../cluster/shard.ts';
import { isLeaving, type Instance, type Seat } from '../pools/members.ts';

export interface Occupants {
  pool: AzureMachinePool;
  instances: readonly Instance[];
  members: readonly AzureMachinePoolMachine[];
  machineOf(member: AzureMachinePoolMachine): Machine | undefined;
  isStale(instance: Instance): boolean;
}

const vmIdOf = ({ metadata }: AzureMachinePoolMachine): string | undefined => metadata.annotations?.[VM_ID_ANNOTATION];

/** Gives each instance its one member. Any other member, such as a copy, or one of a former instance, has none. */
export function seatsOf(occupants: Occupants): Seat[] {
  const { pool, instances, members } = occupants;
  const oldestFirst = sortedBy(members, ({ metadata }) => `${metadata.creationTimestamp ?? ''} ${metadata.name}`);
  const claims = Map.groupBy(oldestFirst, ({ spec }) => spec.providerID.toLowerCase());
  const unseated = new Set(members);
  const seat = (name: string, instance?: Instance, member?: AzureMachinePoolMachine): Seat => {
    const stale = instance !== undefined && occupants.isStale(instance);
    return {
      name: member?.metadata.name ?? name,
      instance,
      member,
      machine: member && occupants.machineOf(member),
      stale,
    };
  };
  const seats = instances.map((instance) => {
    const name = `${pool.metadata.name}-${instance.instanceId.replaceAll('_', '-').toLowerCase()}`;
    const rivals = (claims.get(instance.providerId.toLowerCase()) ?? []).filter(
      // Kubernetes deletes a member that was restored with its former owners. Nobody asked for its instance to go.
      (each) => (vmIdOf(each) ?? instance.vmId) === instance.vmId && (!isDeleting(each) || isOwnedBy(each, pool)),
    );
    const member = rivals.find(({ metadata }) => metadata.name === name) ?? rivals[0];
    if (member) unseated.delete(member);
    return seat(name, instance, member);
  });
  return [...seats, ...[...unseated].map((member) => seat('', undefined, member))];
}

/** As Cluster API writes a name that is too long for a label. */
function labelValue(name: string): string {
  return name.length <= 63 ? name : `hash_${Buffer.from(fnv1a(name).padStart(8, '0'), 'hex').toString('base64url')}_z`;
}

/** Makes a member for each instance that lacks one, and gives a restored or inherited member what it lacks. */
export async function fillSeats(
  { object: pool, client }: Run<AzureMachinePool>,
  seats: readonly Seat[],
  { machinePool: { metadata, spec }, machines }: { machinePool: MachinePool; machines: readonly Machine[] },
): Promise<void> {
  // Azure reuses numbers, and a Machine that is being deleted would delete a new member of its name too.
  const holders = [...seats.map(({ member }) => member), ...machines.filter(isDeleting)];
  const taken = new Set(holders.map((each) => each?.metadata.name));
  const owner = { ...ownerReference(pool), blockOwnerDeletion: true };
  for (const seat of seats.filter((each) => !isLeaving(each))) {
    const { name, instance, member } = seat;
    if (member) {
      await edit(client, { kind: AzureMachinePoolMachine, object: member }, (copy) => {
        annotate(copy, VM_ID_ANNOTATION, instance?.vmId);
        const others = copy.metadata.ownerReferences?.filter((each) => !refersTo(each, AzureMachinePool)) ?? [];
        if (!isOwnedBy(copy, pool)) copy.metadata.ownerReferences = [...others, owner];
      });
    } else if (instance && !taken.has(name)) {
      const labels = {
        [spec.clusterName]: OWNED,
        [CLUSTER_NAME_LABEL]: spec.clusterName,
        [MACHINE_POOL_LABEL]: labelValue(metadata.name),
        [POOL_LABEL]: pool.metadata.name,
        ...shardOf(pool),
      };
      const annotations = instance.vmId ? { [VM_ID_ANNOTATION]: instance.vmId } : undefined;
      seat.member = await client.create(AzureMachinePoolMachine, {
        metadata: {
          namespace: metadata.namespace,
          name,
          labels,
          annotations,
          finalizers: [MEMBER_FINALIZER],
          ownerReferences: [owner],
        },
        spec: { providerID: instance.providerId, instanceID: instance.instanceId },
      });
    }
  }
}

/** Cluster API drains the Node, and then deletes the member. */
export async function deleteMachine(
  { client }: Run<AzureMachinePool>,
  { machine }: Pick<Seat, 'machine'>,
): Promise<void> {
  if (machine && !isDeleting(machine)) await client.delete(Machine, machine.metadata, { uid: machine.metadata.uid });
}

/** Ends a member that has no instance any more. */
export async function vacate(
  run: Run<AzureMachinePool>,
  { member, machine }: Pick<Seat, 'member' | 'machine'>,
): Promise<void> {
  await deleteMachine(run, { machine });
  if (!member) return;
  await edit(run.client, { kind: AzureMachinePoolMachine, object: member }, (copy) =>
    removeFinalizer(copy, MEMBER_FINALIZER),
  );
  if (!machine && !isDeleting(member))
    await run.client.delete(AzureMachinePoolMachine, member.metadata, { uid: member.metadata.uid });
}
