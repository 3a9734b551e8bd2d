import type { GenericResource } from '@azure/arm-resources';
import { createOrUpdateById, deleteById, getById } from '@azure/arm-resources/api/resources';
import { sha256, valueAt } from '@pentad/shared-runtime/data';
import type { MachineSpec } from '../api/machine-spec.ts';
import { apiVersionOf } from '../arm/api-versions.ts';
import { isBusy, isRefusal } from '../arm/error.ts';
import { checkedName, pathOf } from '../arm/id.ts';
import type { Ledger } from '../engine/ledger.ts';
import type { Pass } from '../engine/pass.ts';
import type { ResourceType, Wanted } from '../engine/resource.ts';

// By ID, since the authorization SDK has no modular form and would weigh more than all the others.
export const RoleAssignment: ResourceType<GenericResource> = {
  armType: 'Microsoft.Authorization/roleAssignments',
  noun: 'role assignment',
  serviceName: 'roleassignments',
  condition: 'RoleAssignmentReady',
  get: ({ arm, id, options }) => getById(arm.resources, pathOf(id), apiVersionOf(id), options),
  put: ({ arm, id, options }, body) => createOrUpdateById(arm.resources, pathOf(id), apiVersionOf(id), body, options),
  delete: ({ arm, id, options }) => deleteById(arm.resources, pathOf(id), apiVersionOf(id), options),
};

export interface RolePlan {
  vm: string;
  principal: () => string | undefined;
  /** A second scope for the same role. */
  networkGroup?: string;
}

export function roleAssignments(spec: MachineSpec, plan: RolePlan): Wanted<GenericResource>[] {
  const { name, scope, definitionID } = spec.systemAssignedIdentityRole ?? {};
  if (spec.identity !== 'SystemAssigned' || !name || !scope) return [];
  const first = assignment(plan, { name, scope, definitionID });
  if (!plan.networkGroup) return [first];
  // A name is a UUID, and unique in the tenant.
  const derived = sha256(name)
    .slice(0, 32)
    .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return [first, assignment(plan, { name: derived, scope: plan.networkGroup, definitionID })];
}

function assignment(
  { vm, principal }: RolePlan,
  { name, scope, definitionID }: { name: string; scope: string; definitionID?: string },
): Wanted<GenericResource> {
  const holder = scope.split('/').filter(Boolean).join('/');
  return {
    type: RoleAssignment,
    id: `/${holder}/providers/${RoleAssignment.armType}/${checkedName(name)}`,
    needs: [vm],
    owns: (live) => principal() !== undefined && valueAt(live, ['properties', 'principalId']) === principal(),
    create: () => ({
      properties: { principalId: principal(), principalType: 'ServicePrincipal', roleDefinitionId: definitionID },
    }),
    update(_, { ours }) {
      if (!ours) throw new Error('An assignment of that name exists for another principal');
      return undefined;
    },
  };
}

/** A role's scope cannot be corrected. One that we never got into must not keep the VM running for ever. */
export async function withoutDeniedRoles(
  { pass, ledger }: { pass: Pass; ledger: Ledger },
  plan: Wanted[],
): Promise<Wanted[]> {
  const denied = new Set<Wanted>();
  for (const role of plan.filter(({ type, id }) => type === RoleAssignment && !ledger.has(id))) {
    await pass.live.read(RoleAssignment, role.id).catch((error: unknown) => {
      const isDenial = isRefusal(error) && error.status !== 401;
      if (!isDenial || isBusy(error)) throw error;
      denied.add(role);
    });
  }
  return plan.filter((wanted) => !denied.has(wanted));
}
