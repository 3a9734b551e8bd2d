import { crdOf } from '../api/crd.ts';
import type { KubeObject } from '../api/object.ts';
import type { Resource } from '../api/resource.ts';
import { describeIssues } from '../base/errors.ts';
import { formatPath, isJsonObject, isList, valueAt } from '../base/json.ts';
import { Cluster } from '../cluster-api/kinds.ts';
import type { Rule } from '../provider/rules.ts';
import { finding, type Finding } from './finding.ts';
import { versionsOf, type Survey } from './survey.ts';

/** What holds for every provider: versions that it cannot read, fields that it would drop, and each object. */
export async function* commonFindings(
  survey: Survey,
  { resources, rules }: { resources: readonly Resource[]; rules: readonly Rule[] },
): AsyncGenerator<Finding> {
  const core = rules.some(({ apiGroups }) => apiGroups?.some((group) => group === Cluster.group || group === '*'))
    ? await survey.crdOf(Cluster)
    : undefined;
  if (core && !core.spec.versions.some(({ name, served }) => served && name === Cluster.version)) {
    yield finding('blocker', core, `Cluster API does not serve ${Cluster.version}; upgrade it to 1.11 or later first`);
  }
  for (const resource of resources) {
    const crd = await survey.crdOf(resource);
    if (!crd) continue;
    const known = versionsOf(resource);
    for (const version of crd.status?.storedVersions?.filter((each) => !known.includes(each)) ?? []) {
      const advice = 'rewrite every object, then take the version out of status.storedVersions';
      yield finding(
        'blocker',
        crd,
        `Objects may be stored as ${version}, which this provider does not serve; ${advice}`,
      );
    }
    for (const { name } of crd.spec.versions.filter(({ name, served }) => served && !known.includes(name))) {
      yield finding('change', crd, `${name} will no longer be served; write manifests as ${resource.version}`);
    }
    const schema = valueAt(crdOf(resource).spec.versions.at(-1), ['schema', 'openAPIV3Schema', 'properties', 'spec']);
    for (const object of await survey.stored(resource)) yield* aboutObject(object, resource, schema);
  }
}

function* aboutObject(object: KubeObject, resource: Resource, specSchema: unknown): Generator<Finding> {
  const problem = resource.schema?.safeParse(object).error;
  if (problem)
    yield finding('hazard', object, `Will not be reconciled until it is corrected: ${describeIssues(problem)}`);
  else yield finding('takeover', object, 'Will be taken over');
  for (const path of unknownFields(valueAt(object, ['spec']), specSchema, ['spec'])) {
    yield finding('blocker', object, `This provider has no field ${path}, so its CRD would drop the value`);
  }
}

function* unknownFields(value: unknown, schema: unknown, path: readonly (string | number)[]): Generator<string> {
  if (!isJsonObject(schema) || schema['x-kubernetes-preserve-unknown-fields']) return;
  if (isList(value))
    for (const [index, item] of value.entries()) yield* unknownFields(item, schema.items, [...path, index]);
  for (const [name, item] of Object.entries(isJsonObject(value) ? value : {})) {
    const field = valueAt(schema, ['properties', name]) ?? schema.additionalProperties;
    if (field === undefined) yield formatPath([...path, name]);
    else yield* unknownFields(item, field, [...path, name]);
  }
}
