import { describeIssues, groupOf, Stalled, stringMap, type Kind } from '@pentad/shared-runtime';
import type { MachinePool } from '@pentad/shared-runtime/cluster-api';
import { cloneJson, jsonEqual, setValueAt, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { bareVersion } from '../api/versions.ts';
import { OperatorPool } from '../cluster/service-operator.ts';
import { hasOutsideReplicas } from '../pools/machine-pool.ts';

const MAX_RESOURCES = 200;

const manifestSchema = z.looseObject({
  apiVersion: z
    .string()
    .regex(/^[\w.-]+\.azure\.com\/\w+$/, "must be in one of Azure Service Operator's groups, which end in .azure.com"),
  kind: z.string().regex(/^\w+$/),
  metadata: z.looseObject({ name: z.string().min(1), annotations: stringMap().optional() }),
  spec: z.looseObject({}).optional(),
});
export type Manifest = z.output<typeof manifestSchema>;

/** Checked copies of an object's `spec.resources`. */
export function manifestsOf({ spec }: { spec?: { resources?: JsonObject[] } }): Manifest[] {
  const { data, error } = z
    .array(manifestSchema)
    .max(MAX_RESOURCES)
    .safeParse(cloneJson(spec?.resources ?? []));
  if (error) throw new Stalled('InvalidSpec', `spec.resources: ${describeIssues(error)}`);
  return data;
}

/** The first of a kind, in any version. */
export function requireManifest(manifests: readonly Manifest[], { group, kind }: Kind): Manifest {
  const found = manifests.find((each) => each.kind === kind && groupOf(each.apiVersion) === group);
  if (!found) throw new Stalled('InvalidSpec', `spec.resources needs a ${kind}`);
  return found;
}

/** Sets a field that follows from another object. */
export function fill(manifest: Manifest, path: string, { value, from }: { value: unknown; from: string }): void {
  if (value === undefined) return;
  const given = valueAt(manifest, path.split('.'));
  if (given !== undefined && !jsonEqual(given, value)) {
    throw new Stalled(
      'InvalidSpec',
      `${path} of the ${manifest.kind} ${manifest.metadata.name} follows from ${from}: remove it`,
    );
  }
  setValueAt(manifest, path.split('.'), value);
}

export const scalesItself = (pool: Manifest): boolean => valueAt(pool, ['spec', 'enableAutoScaling']) === true;

/** Gives the agent pool among them what its MachinePool says. `hasCount` if the operator has reported one. */
export function fillAgentPool(manifests: readonly Manifest[], machinePool: MachinePool, hasCount: boolean): Manifest {
  const pool = requireManifest(manifests, OperatorPool);
  const { replicas, template } = machinePool.spec;
  const { version } = template.spec;
  fill(pool, 'spec.orchestratorVersion', {
    value: version ? bareVersion(version) : undefined,
    from: "the MachinePool's version",
  });
  const isScaledOutside = scalesItself(pool) || hasOutsideReplicas(machinePool);
  if (!isScaledOutside || !hasCount) fill(pool, 'spec.count', { value: replicas, from: "the MachinePool's replicas" });
  return pool;
}
