import type { Run } from '@pentad/shared-runtime';
import { MachinePool, REPLICAS_MANAGED_BY_ANNOTATION } from '@pentad/shared-runtime/cluster-api';
import { sha256 } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { TFCManagedMachinePool } from '../api/resources.ts';
import type { Goal } from '../runs/goal.ts';
import { checkOutputs } from '../runs/outputs.ts';

const OUTSIDE_SCALING_REFRESH_MS = 300_000;

// The limits are those of core's MachinePool.
const outputsSchema = z.object({ provider_id_list: z.array(z.string().min(1).max(512)).max(10_000) });

export function isScaledFromOutside({ metadata }: MachinePool): boolean {
  return (metadata.annotations?.[REPLICAS_MANAGED_BY_ANNOTATION] ?? 'false') !== 'false';
}

export function poolGoal({ object, client }: Run<TFCManagedMachinePool>, owner: MachinePool): Goal {
  const { clusterName, replicas = 1 } = owner.spec;
  const isObserving = isScaledFromOutside(owner);
  return {
    call: {
      label: 'machine_pool',
      arguments: { pool_name: owner.metadata.name, cluster_name: clusterName, replicas },
      outputs: Object.keys(outputsSchema.shape),
      unwatched: isObserving ? ['replicas'] : [],
    },
    source: { uid: owner.metadata.uid, generation: owner.metadata.generation },
    defaultRefreshMs: isObserving ? OUTSIDE_SCALING_REFRESH_MS : undefined,
    isPublished() {
      const ids = object.spec.providerIDList ?? [];
      const isIntact = hashOf(ids) === object.status?.providerIDListHash;
      return Promise.resolve(isIntact && (!isObserving || ids.length === replicas));
    },
    restoreStatus() {
      if (object.spec.providerIDList) showBuilt(object, object.spec.providerIDList);
      return Promise.resolve();
    },
    async publish(values) {
      // Core compares the list in order, and resets its ready counts on any difference.
      const ids = [...new Set(checkOutputs(outputsSchema, values).provider_id_list)].sort();
      if (isObserving && ids.length !== replicas) {
        await client.patch(MachinePool, owner.metadata, { spec: { replicas: ids.length } });
      }
      object.spec.providerIDList = ids;
      showBuilt(object, ids);
    },
  };
}

function showBuilt(pool: TFCManagedMachinePool, ids: readonly string[]): void {
  Object.assign((pool.status ??= {}), {
    ready: true,
    initialization: { provisioned: true },
    replicas: ids.length,
    providerIDListHash: hashOf(ids),
  });
}

function hashOf(ids: readonly string[]): string {
  return sha256(JSON.stringify(ids));
}
