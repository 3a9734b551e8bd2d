import type { Run } from '@pentad/shared-runtime';
import type { AzureMachine } from '../api/resources.ts';
import type { Ledger } from '../engine/ledger.ts';
import { withLeftovers } from '../engine/leftovers.ts';
import type { Pass } from '../engine/pass.ts';
import { requireDone, showSteps } from '../engine/report.ts';
import { describe } from '../engine/resource.ts';
import { AvailabilitySet } from '../resources/availability-set.ts';
import { NetworkInterface } from '../resources/network-interface.ts';
import { withoutDeniedRoles } from '../resources/role-assignment.ts';
import { VirtualMachine } from '../resources/virtual-machine.ts';
import { MACHINE_TYPES, removalPlan, vmIdOf, type MachineScope } from './plan.ts';

export interface Teardown {
  run: Run<AzureMachine>;
  pass: Pass;
  ledger: Ledger;
  scope: MachineScope;
}

/** Deletes what is ours. Throws unless it is all gone. */
export async function deleteMachine(teardown: Teardown): Promise<void> {
  const { run, pass, ledger, scope } = teardown;
  const possible = removalPlan(scope, await hadOurVm(teardown));
  const foreign = await pass.findForeign(
    [VirtualMachine, NetworkInterface].flatMap((anchor) => possible.filter(({ type }) => type === anchor)),
  );
  // The ledger of a copy, or of a former owner, lists another's things. Only a mark still proves anything.
  const plan = foreign
    ? possible.filter(({ type }) => type.tagged === true).map(({ type, id, needs }) => ({ type, id, needs }))
    : await withoutDeniedRoles(teardown, possible);
  // All else is named after the VM, and so cannot drop out of the plan.
  const steps = withLeftovers(plan, ledger, MACHINE_TYPES).filter(
    ({ type, id }) => plan.some((wanted) => wanted.id === id) || (type === AvailabilitySet && !foreign),
  );
  const progress = await pass.remove(steps);
  showSteps(run, progress, 'remove');
  requireDone(run, progress, 'remove');
  if (foreign) run.event(run.ownership.leftBehind(`the ${describe(foreign)} and what belongs to it`));
}

async function hadOurVm({ run: { object }, pass, ledger, scope }: Teardown): Promise<boolean> {
  const id = vmIdOf(scope);
  const vm = await pass.live.read(VirtualMachine, id);
  if (vm && pass.ownership({ type: VirtualMachine, id, needs: [] }, vm) !== 'ours') return false;
  if (vm) {
    // Stored before the VM is deleted, as the proof that its disks are ours once it is gone.
    ledger.add([id]);
    (object.status ??= {}).vmState = 'Deleting';
  }
  const existed = Boolean(object.spec.providerID || object.status?.vmState);
  return existed && (ledger.has(id) || scope.site.owner.acceptsLegacyTags);
}
