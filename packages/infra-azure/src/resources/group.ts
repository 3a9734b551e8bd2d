import type { ResourceGroup } from '@azure/arm-resources';
import { $delete, createOrUpdate, get } from '@azure/arm-resources/api/resourceGroups';
import type { Model, ResourceType, Wanted } from '../engine/resource.ts';
import { basics, type Site } from './site.ts';

type GroupModel = ResourceGroup & Model;

const withState = (group: ResourceGroup): GroupModel => ({
  ...group,
  provisioningState: group.properties?.provisioningState,
});

export const Group: ResourceType<GroupModel> = {
  armType: '',
  noun: 'resource group',
  serviceName: 'group',
  condition: 'ResourceGroupReady',
  tagged: true,
  contested: true,
  // Azure cannot create one only if it is absent, so another shard's write may have replaced ours.
  reread: true,
  get: ({ arm, name, options }) => get(arm.resources, name, options).then(withState),
  put: ({ arm, name, options }, body) => createOrUpdate(arm.resources, name, body, options).then(withState),
  delete: ({ arm, name, options }) => $delete(arm.resources, name, options),
};

export function group(site: Site, id: string): Wanted<GroupModel> {
  return { type: Group, id, needs: [], restoresTags: true, create: () => basics(site, id, 'common') };
}
