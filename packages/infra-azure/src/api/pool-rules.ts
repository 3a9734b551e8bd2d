import { cloneJson, valueAt } from '@pentad/shared-runtime/data';
import { defaultMachine } from './machine-defaults.ts';
import type { MachineSpec } from './machine-spec.ts';
import { machineProblems } from './machine-validation.ts';
import type { PoolSpec } from './pool-spec.ts';
import { immutableOnceSet, isSame, outside, when, type Problems } from './problems.ts';

const IDENTITY_FIELDS = [
  'identity',
  'userAssignedIdentities',
  'systemAssignedIdentityRole',
  'roleAssignmentName',
] as const;

/** The pool as the spec of a single machine. It shares its parts with the pool's. */
export function asMachine(spec: PoolSpec): MachineSpec {
  const { template, identity, userAssignedIdentities, systemAssignedIdentityRole, roleAssignmentName } = spec;
  return { ...template, identity, userAssignedIdentities, systemAssignedIdentityRole, roleAssignmentName };
}

/** Stores what was changed in the result of `asMachine`. */
export function fromMachine(spec: PoolSpec, machine: MachineSpec): void {
  const { identity, userAssignedIdentities, systemAssignedIdentityRole, roleAssignmentName, ...template } = machine;
  Object.assign(spec, { template, identity, userAssignedIdentities, systemAssignedIdentityRole, roleAssignmentName });
}

/** A copy with all defaults, which a pool from the Go provider lacks. */
export function instanceSpecOf(spec: PoolSpec): MachineSpec {
  const machine = cloneJson(asMachine(spec));
  defaultMachine(machine);
  return machine;
}

export function* poolProblems(spec: PoolSpec, old: PoolSpec | undefined): Problems {
  for (const { field, message } of machineProblems(instanceSpecOf(spec), '')) {
    const isOwn = IDENTITY_FIELDS.some((name) => field.startsWith(`.${name}`));
    yield { field: `spec${isOwn ? '' : '.template'}${field}`, message };
  }
  yield* outside(spec.template.terminateNotificationTimeout, [5, 15], 'spec.template.terminateNotificationTimeout');
  const { maxSurge, maxUnavailable } = spec.strategy?.rollingUpdate ?? {};
  const at = 'spec.strategy.rollingUpdate';
  for (const [name, value = 0] of Object.entries({ maxSurge, maxUnavailable })) {
    const isShare = typeof value === 'number' ? value >= 0 : /^\d+%$/.test(value);
    yield* when(!isShare, `${at}.${name}`, 'must be a number from 0, or a percentage such as 25%');
  }
  yield* when(maxSurge === 0 && maxUnavailable === 0, at, 'needs a maxSurge or a maxUnavailable above 0');
  if (!old) return;
  yield* immutableOnceSet({ old, updated: spec, at: 'spec' }, ['systemAssignedIdentityRole.name']);
  const disabled = old.template.disableVMBootstrapExtension;
  const flipped = disabled !== undefined && disabled !== spec.template.disableVMBootstrapExtension;
  yield* when(flipped, 'spec.template.disableVMBootstrapExtension', 'cannot be changed');
}

const FIXED_AT_CREATION = [
  ...['location', 'orchestrationMode', 'platformFaultDomainCount', 'zoneBalance', 'template.networkInterfaces'],
  ...['osType', 'managedDisk.storageAccountType', 'diffDiskSettings'].map((name) => `template.osDisk.${name}`),
];

/** For edits that Azure cannot make to a scale set that exists. */
export function poolWarnings(spec: PoolSpec, old: PoolSpec | undefined): string[] {
  if (!old?.providerID) return [];
  const edited = FIXED_AT_CREATION.filter(
    (path) => !isSame(valueAt(old, path.split('.')), valueAt(spec, path.split('.'))),
  );
  if (!old.template.spotVMOptions !== !spec.template.spotVMOptions) edited.push('template.spotVMOptions');
  return edited.map((path) => `spec.${path} does not change a scale set that exists: replace the MachinePool`);
}
