import type { GenericResource } from '@azure/arm-resources';
import { createOrUpdateById, deleteById, getById } from '@azure/arm-resources/api/resources';
import { valueAt } from '@pentad/shared-runtime';
import type { MachineSpec } from '../api/machine-spec.ts';
import { checkedName, pathOf } from '../arm/id.ts';
import type { ResourceType, Wanted } from '../engine/resource.ts';

// By ID, since the authorization SDK has no modular form and would weigh more than all the others.
const API_VERSION = '2022-04-01';

export const RoleAssignment: ResourceType<GenericResource> = {
  armType: 'Microsoft.Authorization/roleAssignments',
  noun: 'role assignment',
  serviceName: 'roleassignments',
  condition: 'RoleAssignmentReady',
  get: ({ arm, id, options }) => getById(arm.resources, pathOf(id), API_VERSION, options),
  put: ({ arm, id, options }, body) => createOrUpdateById(arm.resources, pathOf(id), API_VERSION, body, options),
  delete: ({ arm, id, options }) => deleteById(arm.resources, pathOf(id), API_VERSION, options),
};

export interface RolePlan {
  vm: string;
  principal: () => string | undefined;
}

export function roleAssignment(spec: MachineSpec, { vm, principal }: RolePlan): Wanted<GenericResource>[] {
  const { name, scope, definitionID } = spec.systemAssignedIdentityRole ?? {};
  if (spec.identity !== 'SystemAssigned' || !name || !scope) return [];
  const holder = scope.split('/').filter(Boolean).join('/');
  const wanted: Wanted<GenericResource> = {
    type: RoleAssignment,
    id: `/${holder}/providers/${RoleAssignment.armType}/${checkedName(name)}`,
    needs: [vm],
    owns: (live) => principal() !== undefined && valueAt(live, ['properties', 'principalId']) === principal(),
    create: () => ({
      properties: { principalId: principal(), principalType: 'ServicePrincipal', roleDefinitionId: definitionID },
    }),
    update(_, ours) {
      if (!ours) throw new Error('An assignment of that name exists for another principal');
      return undefined;
    },
  };
  return [wanted];
}
