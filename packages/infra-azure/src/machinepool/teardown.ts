import { requireUnprotected, Waiting, type Run } from '@pentad/shared-runtime';
import type { AzureMachinePool } from '../api/pool-resources.ts';
import { listed, requireDone, showSteps } from '../engine/report.ts';
import { describe, type Wanted } from '../engine/resource.ts';
import type { Pools } from '../pools/pools.ts';
import { withoutDeniedRoles } from '../resources/role-assignment.ts';
import { ScaleSet } from '../resources/scale-set.ts';
import { rolesOf } from './plan.ts';
import type { PoolScope } from './scope.ts';
import { vacate } from './seats.ts';

/** Deletes the scale set with its instances, undrained, and its roles. Throws unless they are gone. */
export async function deleteScaleSet(scope: PoolScope): Promise<void> {
  const { services, run, pass, id } = scope;
  for (const member of services.pools.membersOf(run.object.metadata)) requireUnprotected(member, 'go with its pool');
  const set: Wanted = { type: ScaleSet, id, needs: [] };
  const live = await pass.live.read(ScaleSet, id);
  if (live && pass.ownership(set, live) !== 'ours') {
    run.event(run.ownership.leftBehind(`the ${describe(set)}`));
    return;
  }
  const progress = await pass.remove(await withoutDeniedRoles(scope, [set, ...rolesOf(run.object, scope)]));
  showSteps(run, progress, 'remove');
  requireDone(run, progress, 'remove');
}

/** Throws until they are gone. */
export async function releaseMembers(run: Run<AzureMachinePool>, pools: Pools): Promise<void> {
  const members = pools.membersOf(run.object.metadata);
  for (const member of members) await vacate(run, { member, machine: pools.machineOf(member) });
  const left = pools.membersOf(run.object.metadata).map(({ metadata }) => metadata.name);
  if (left.length > 0) throw new Waiting('WaitingForMachines', `Waiting for the Machines ${listed(left.sort())} to go`);
}
