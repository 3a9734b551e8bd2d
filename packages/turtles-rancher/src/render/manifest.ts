import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { groupOf, parseWith, refersTo, type GroupKind, type OwnerReference } from '@pentad/shared-runtime';
import { isJsonObject, isList, parseYamlDocuments, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import * as z from 'zod';

/** An object of any kind, as a file has it. */
export interface Manifest extends JsonObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: OwnerReference[];
  };
}

const optionalMap = z
  .record(
    z.string(),
    z
      .string()
      .nullable()
      .transform((value) => value ?? ''),
  )
  .nullish()
  .transform((map) => map ?? undefined);

const manifestSchema = z.looseObject({
  apiVersion: z.string().min(1),
  kind: z.string().min(1),
  metadata: z.looseObject({
    name: z.string().min(1),
    namespace: z
      .string()
      .nullish()
      .transform((namespace) => namespace || undefined),
    labels: optionalMap,
    annotations: optionalMap,
  }),
});

export function checkManifest(value: unknown, subject: string): Manifest {
  return parseWith(manifestSchema, value, subject);
}

/** Even the densest YAML of this length is read in about a tenth of a second. */
export const SMALL_YAML_LENGTH = 24_000;

/** Reads one document at a time, so that an error can say which. */
export function parseManifests(text: string, subject: string): Manifest[] {
  const objects: Manifest[] = [];
  for (const part of text.split(/^---[ \t]*(?:#.*)?$/m)) {
    const position = `object ${objects.length + 1} of ${subject}`;
    for (const document of parseYamlDocuments(part, position)) objects.push(checkManifest(document, position));
  }
  return objects;
}

export function describeManifest({ kind, metadata }: Pick<Manifest, 'kind' | 'metadata'>): string {
  return `${kind} ${metadata.name}`;
}

export function isKind(object: Pick<Manifest, 'apiVersion' | 'kind'>, ...kinds: readonly GroupKind[]): boolean {
  return kinds.some((kind) => refersTo({ apiVersion: object.apiVersion, kind: object.kind }, kind));
}

/** Names a kind whatever its version. */
export function groupKindOf({ apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>): string {
  return `${kind}.${groupOf(apiVersion)}`;
}

/** The objects at a dotted path, which fans out over each list on the way. They are not copies. */
export function objectsAt(root: unknown, path: string): JsonObject[] {
  const fanOut = (value: unknown): unknown[] => (isList(value) ? value : [value]);
  return path
    .split('.')
    .reduce<unknown[]>((values, key) => values.flatMap((value) => fanOut(valueAt(value, [key]))), [root])
    .filter(isJsonObject);
}

/** Where a webhook configuration or a CRD says how to call a webhook. */
export function clientConfigsOf(object: Manifest): JsonObject[] {
  return [...objectsAt(object, 'webhooks.clientConfig'), ...objectsAt(object, 'spec.conversion.webhook.clientConfig')];
}

const containerSchema = z.looseObject({
  name: z.string(),
  image: z.string().nullish(),
  args: z.array(z.string()).nullish(),
  env: z.array(z.looseObject({ name: z.string() })).nullish(),
});
const podSpecSchema = z.looseObject({
  containers: z.array(containerSchema).min(1),
  initContainers: z.array(containerSchema).nullish(),
});

/** The Pod spec of a Deployment or DaemonSet, to change in place. */
export function podSpecOf(workload: Manifest): V1PodSpec & { containers: [V1Container, ...V1Container[]] } {
  const spec = valueAt(workload, ['spec', 'template', 'spec']);
  parseWith(podSpecSchema, spec, `the Pod template of ${describeManifest(workload)}`);
  return spec as ReturnType<typeof podSpecOf>;
}
