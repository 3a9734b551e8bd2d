import { stringMap } from '@pentad/shared-runtime';
import { applyMergePatch, isList, textAt, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import { apiVersionOf } from '../arm/api-versions.ts';
import { readWire, writeWire } from '../arm/wire.ts';
import type { Model, ResourceType } from '../engine/resource.ts';

/** A resource of AKS: its JSON, beside the little that the engine reads. */
export interface WireModel extends Model {
  json: JsonObject;
}

export function textOf(model: WireModel | undefined, path: string): string | undefined {
  return textAt(model?.json, path);
}

/** AKS has many states, and any but three is busy. A cluster takes no write while one of its pools is. */
function stateOf(json: JsonObject): string {
  const own = valueAt(json, ['properties', 'provisioningState']) ?? 'Succeeded';
  if (own === 'Creating' || own === 'Deleting') return own;
  const pools = valueAt(json, ['properties', 'agentPoolProfiles']);
  const states = [
    own,
    ...(isList(pools) ? pools : []).map((pool) => valueAt(pool, ['provisioningState']) ?? 'Succeeded'),
  ];
  if (states.some((state) => state !== 'Succeeded' && state !== 'Failed' && state !== 'Canceled')) return 'Updating';
  return own === 'Succeeded' ? own : 'Failed';
}

type Facts = Pick<ResourceType, 'armType' | 'noun' | 'serviceName' | 'condition' | 'tagged' | 'exclusive'>;

function wireType(facts: Facts, version?: string): ResourceType<WireModel> {
  const at = <T extends { id: string }>(call: T): T & { apiVersion: string } => ({
    ...call,
    apiVersion: version ?? apiVersionOf(call.id),
  });
  return {
    ...facts,
    reread: true,
    async get(call) {
      const model = { json: await readWire(at(call)) };
      const etag = textOf(model, 'eTag') ?? textOf(model, 'properties.eTag');
      return {
        ...model,
        etag,
        provisioningState: stateOf(model.json),
        tags: stringMap().safeParse(model.json.tags).data,
      };
    },
    put: (call, { json, tags }) => writeWire(at(call), { ...json, tags }),
    delete: (call) => writeWire(at(call)),
    merge(live, { json = {} }) {
      // A pool's labels and tags are replaced whole.
      const replaced = ['nodeLabels', 'tags'].filter((name) => valueAt(json, ['properties', name]));
      const kept = applyMergePatch(live.json, { properties: Object.fromEntries(replaced.map((name) => [name, null])) });
      return { ...live, json: applyMergePatch(kept, json) as JsonObject };
    },
  };
}

const CLUSTER = 'Microsoft.ContainerService/managedClusters';

/** `version` replaces the usual version of the API. */
export const managedClusterAt = (version?: string): ResourceType<WireModel> =>
  wireType(
    {
      armType: CLUSTER,
      noun: 'AKS cluster',
      serviceName: 'managedcluster',
      condition: 'ManagedClusterRunning',
      tagged: true,
      exclusive: true,
    },
    version,
  );
export const ManagedCluster = managedClusterAt();

export const agentPoolAt = (version?: string): ResourceType<WireModel> =>
  wireType(
    { armType: `${CLUSTER}/agentPools`, noun: 'agent pool', serviceName: 'agentpools', condition: 'AgentPoolsReady' },
    version,
  );
export const AgentPool = agentPoolAt();

export const FleetMember = wireType({
  armType: 'Microsoft.ContainerService/fleets/members',
  noun: 'fleet member',
  serviceName: 'fleetsmember',
  condition: 'FleetReady',
});

export const AksExtension = wireType({
  // As `addressOf` reads an ID that has a second provider.
  armType: `${CLUSTER}/providers/extensions`,
  noun: 'cluster extension',
  serviceName: 'extension',
  condition: 'AKSExtensionsReady',
});
