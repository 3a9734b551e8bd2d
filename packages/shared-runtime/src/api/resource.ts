import * as z from 'zod';
import type { Column } from './columns.ts';
import { defineKind, type Kind } from './kind.ts';
import type { KubeObject } from './object.ts';

export interface VersionOptions<Spec extends z.ZodType = z.ZodType, Status extends z.ZodType = z.ZodType> {
  version: string;
  spec: Spec;
  /** Having one turns the status subresource on. */
  status?: Status;
  columns?: readonly Column[];
  /** The warning that the API server gives to users of this version. */
  deprecationWarning?: string;
  /** CEL rules on the whole object. */
  rules?: { rule: string; message: string }[];
}

/** Turns one version into the hub version and back. Each function gets its own copy, and may change it. */
export interface Conversion<Spoke = KubeObject, Hub = KubeObject> {
  toHub(object: Spoke): Omit<Hub, 'apiVersion'>;
  fromHub(object: Hub): Omit<Spoke, 'apiVersion'>;
}

export interface OlderVersion extends VersionOptions {
  /** Without one, the API server only relabels objects, so the schemas must agree. */
  conversion?: Conversion;
}

export interface ResourceOptions<Spec extends z.ZodType, Status extends z.ZodType> extends VersionOptions<
  Spec,
  Status
> {
  group: string;
  kind: string;
  plural: string;
  description: string;
  namespaced?: boolean;
  shortNames?: string[];
  categories?: string[];
  /** Labels of the CRD itself. */
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  olderVersions?: OlderVersion[];
  /** What the CRD gains where it is installed with the conversion webhook. It works without, too. */
  withWebhook?: WebhookVersion;
}

/** A version that is never stored, and differs from the stored one in its status alone. */
export interface WebhookVersion {
  version: string;
  status: z.ZodType;
  conversion: Conversion;
  /** Replace those of the CRD. */
  labels: Record<string, string>;
}

export type CustomObject<Spec extends z.ZodType, Status extends z.ZodType> = KubeObject & {
  spec: z.output<Spec>;
  status?: z.output<Status>;
};

/** A kind whose CRD is ours. `version` is the one that is stored, reconciled and converted through. */
export interface Resource<T extends KubeObject = KubeObject> extends Kind<T> {
  definition: ResourceOptions<z.ZodType, z.ZodType>;
}

/** Declares a custom resource once: its TypeScript type, its CRD and its check all follow from the schemas. */
export function defineResource<Spec extends z.ZodType, Status extends z.ZodType = z.ZodNever>(
  definition: ResourceOptions<Spec, Status>,
): Resource<CustomObject<Spec, Status>> {
  const { group, version, kind, plural, namespaced, spec } = definition;
  const schema = z.object({ spec });
  return { ...defineKind({ apiVersion: `${group}/${version}`, kind, plural, namespaced, schema }), definition };
}

export function needsConversion({ definition }: Resource): boolean {
  return definition.olderVersions?.some((version) => version.conversion) ?? false;
}

/** The resource as it is served where the conversion webhook runs. */
export function withConversionWebhook(resource: Resource): Resource {
  const { withWebhook, ...definition } = resource.definition;
  if (!withWebhook) return resource;
  const { labels, ...version } = withWebhook;
  const added = { ...version, spec: definition.spec, columns: definition.columns, rules: definition.rules };
  return {
    ...resource,
    definition: { ...definition, labels, olderVersions: [added, ...(definition.olderVersions ?? [])] },
  };
}
