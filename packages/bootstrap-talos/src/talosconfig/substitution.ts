import { machineSpecOf } from '@pentad/shared-runtime/cluster-api';
import { closestName, isJsonObject, isList } from '@pentad/shared-runtime/data';
import { TalosError } from '../talos/index.ts';
import { isPool, type Subject } from './subject.ts';

// Other braces are left alone: inline manifests hold Go templates, and `${…}` belongs to clusterctl and Flux.
const PLACEHOLDER = /\{\{ *((?:cluster|machine)\.[\w./-]+) *\}\}/g;
// Whatever matches means the same in plain and in quoted YAML, so a value can never add structure.
const INERT = /^[A-Za-z0-9]([\w.:/+@=-]*[A-Za-z0-9=])?$/;

export type Variables = ReadonlyMap<string, string | undefined>;

export function variablesOf({ owner, cluster }: Subject): Variables {
  const shared: [string, string | undefined][] = [
    ['cluster.name', cluster.metadata.name],
    ['cluster.namespace', cluster.metadata.namespace],
    ['cluster.endpointHost', cluster.spec?.controlPlaneEndpoint?.host],
    ['machine.version', machineSpecOf(owner).version],
  ];
  // All machines of a pool get one config.
  if (isPool(owner)) return new Map(shared);
  const { name, labels = {}, annotations = {} } = owner.metadata;
  const under = (prefix: string, values: Record<string, string>): [string, string][] =>
    Object.entries(values).map(([key, value]) => [`${prefix}.${key}`, value]);
  return new Map([
    ...shared,
    ['machine.name', name],
    ['machine.infrastructureName', owner.spec.infrastructureRef?.name],
    ['machine.failureDomain', owner.spec.failureDomain],
    ...under('machine.labels', labels),
    ...under('machine.annotations', annotations),
  ]);
}

export function hasPlaceholder(text: string): boolean {
  return text.search(PLACEHOLDER) >= 0;
}

export function substituteText(text: string, variables: Variables, label: string): string {
  return text.replace(PLACEHOLDER, (_, name: string) => {
    const value = variables.get(name);
    if (value && INERT.test(value)) return value;
    if (value) throw new TalosError(`${label}: the value of ${name} has characters that could change the YAML`);
    const guess = variables.has(name) ? undefined : closestName(name, [...variables.keys()]);
    throw new TalosError(`${label}: ${name} has no value${guess ? `; did you mean ${guess}?` : ' here'}`);
  });
}

/** Substitutes in every string of a JSON value. */
export function substituteValue(value: unknown, variables: Variables, label: string): unknown {
  if (typeof value === 'string') return substituteText(value, variables, label);
  if (isList(value)) return value.map((item) => substituteValue(item, variables, label));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, substituteValue(item, variables, label)]));
}
