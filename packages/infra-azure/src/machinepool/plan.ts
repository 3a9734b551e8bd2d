import { hasAnnotation, type Run } from '@pentad/shared-runtime';
import { DATA_HASH_TAG, MODEL_ANNOTATION, NETWORK_ROLE_ANNOTATION, OLD_DATA_HASH_ANNOTATION } from '../api/names.ts';
import type { AzureMachinePool } from '../api/pool-resources.ts';
import { asMachine } from '../api/pool-rules.ts';
import { sameText } from '../arm/id.ts';
import type { Layout } from '../cluster/layout.ts';
import { readJson, writeJson } from '../engine/annotations.ts';
import type { Pass } from '../engine/pass.ts';
import type { Wanted } from '../engine/resource.ts';
import { tagValue } from '../engine/tags.ts';
import { roleAssignments } from '../resources/role-assignment.ts';
import { ScaleSet, type SetModel } from '../resources/scale-set.ts';
import { appliedSchema, dataPatch, editedParts, merged, modelPatch, recordOf, type Applied } from './edits.ts';
import { dataHash, setModel, type Design } from './model.ts';

export interface Order {
  /** What a new scale set starts with. */
  desired: number;
  /** To grow to. Nothing while the capacity must be left alone. */
  capacity: number | undefined;
  /** Someone else may add an instance at any time, which then needs current bootstrap data. */
  outsideReplicas: boolean;
  /** The bootstrap data, or why there is none. */
  data: Buffer | Error;
}

export function appliedOf(pool: AzureMachinePool): Applied | undefined {
  return readJson(pool, MODEL_ANNOTATION, appliedSchema);
}

export function scaleSet(run: Run<AzureMachinePool>, design: Design, order: Order): Wanted<SetModel> {
  const { object: pool } = run;
  const { desired, capacity, outsideReplicas } = order;
  const applied = (): Applied => appliedOf(pool) ?? recordOf(design);
  const data = (): Buffer => {
    if (order.data instanceof Error) throw order.data;
    return order.data;
  };
  return {
    type: ScaleSet,
    id: design.id,
    needs: [],
    restoresTags: true,
    // A PUT would drop the cloud provider's pools, and its instances are replaced one by one.
    failsThroughChild: () => true,
    create: () => setModel(design, { capacity: desired, data: data() }),
    patch(live) {
      const patches = modelPatch(design, live, applied());
      const present = live.sku?.capacity ?? 0;
      const grows = capacity !== undefined && capacity > present;
      // It stays Failed until a later operation succeeds.
      const retries = capacity !== undefined && sameText(live.provisioningState, 'Failed');
      if (grows || retries) patches.push({ sku: { capacity: Math.max(capacity, present) } });
      const sent = tagValue(live.tags, DATA_HASH_TAG) ?? pool.metadata.annotations?.[OLD_DATA_HASH_ANNOTATION];
      if ((grows || outsideReplicas) && sent !== dataHash(data())) patches.push(dataPatch(live, data()));
      return merged(patches);
    },
    accepted() {
      const edited = editedParts(design, applied());
      writeJson(pool, MODEL_ANNOTATION, { ...applied(), ...recordOf(design) });
      if (edited.length === 0 || !pool.spec.providerID) return;
      const message = `Only new instances get the change of ${edited.join(', ')}: delete Machines to replace the others`;
      run.event({ type: 'Normal', reason: 'ModelUpdated', message });
    },
  };
}

export function rolesOf(
  pool: AzureMachinePool,
  { pass, id, layout }: { pass: Pass; id: string; layout: Layout },
): Wanted[] {
  return roleAssignments(asMachine(pool.spec), {
    vm: id,
    principal: () => (pass.live.last(id) as SetModel | undefined)?.identity?.principalId,
    networkGroup: hasAnnotation(pool, NETWORK_ROLE_ANNOTATION) ? layout.vnetGroup : undefined,
  });
}
