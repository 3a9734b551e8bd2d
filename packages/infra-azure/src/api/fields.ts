import { int32, intOrString, legacyConditionsSchema, stringMap } from '@pentad/shared-runtime';
import * as z from 'zod';

type Optional<T extends z.ZodType> = z.ZodOptional<T>;

export const optional = <T extends z.ZodType>(schema: T, description: string): Optional<T> =>
  schema.optional().describe(description);

export const required = (description: string): z.ZodString => z.string().describe(description);
export const nonEmpty = (description: string): z.ZodString => z.string().min(1).describe(description);
export const text = (description: string): Optional<z.ZodString> => optional(z.string(), description);
export const toggle = (description: string): Optional<z.ZodBoolean> => optional(z.boolean(), description);
export const count = (description: string): Optional<z.ZodNumber> => optional(int32(), description);
export const texts = (description: string): Optional<z.ZodArray<z.ZodString>> =>
  optional(z.array(z.string()), description);
export const dictionary = (description: string): Optional<ReturnType<typeof stringMap>> =>
  optional(stringMap(), description);

const DECIMAL = String.raw`[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)`;
const QUANTITY = `^${DECIMAL}([KMGTPE]i|[numkMGTPE]|[eE]${DECIMAL})?$`;

export const quantity = (description: string): Optional<ReturnType<typeof intOrString>> =>
  optional(intOrString().meta({ 'x-kubernetes-int-or-string': true, pattern: QUANTITY }), description);

const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** The number that a Kubernetes quantity stands for. */
export function quantityValue(value: number | string): number {
  const [, digits = '', unit = '', binary] = /^(.*?)(?:([numkKMGTPE])(i)?)?$/.exec(String(value)) ?? [];
  if (binary) return Number(digits) * 1024 ** ('KMGTPE'.indexOf(unit) + 1);
  return Number(unit ? `${digits}e${POWERS_OF_TEN[unit] ?? 0}` : digits);
}

const operationSchema = z.object({
  type: required('PUT, PATCH or DELETE.'),
  serviceName: required('The kind of resource.'),
  name: required('The name of the resource.'),
  resourceGroup: text('The resource group of the resource.'),
  data: required('Where to ask for the outcome, encoded.'),
});
export type StoredOperation = z.output<typeof operationSchema>;

export const progressFields = {
  ready: toggle('Whether provisioning has finished once.'),
  initialization: optional(
    z.object({ provisioned: toggle('Whether provisioning has finished once. It is never cleared.') }),
    'What Cluster API waits for.',
  ),
  conditions: legacyConditionsSchema.optional(),
  longRunningOperationStates: optional(z.array(operationSchema), 'The operations that Azure is still working on.'),
};

const referenceFields = (
  kind: string,
  namespace: string,
): Record<
  'apiVersion' | 'kind' | 'name' | 'namespace' | 'uid' | 'resourceVersion' | 'fieldPath',
  Optional<z.ZodString>
> => ({
  apiVersion: text('Its API version.'),
  kind: text(`${kind}.`),
  name: text('Its name.'),
  namespace: text(namespace),
  uid: text('Not used.'),
  resourceVersion: text('Not used.'),
  fieldPath: text('Not used.'),
});

/** Kubernetes' ObjectReference. `namespace` describes that field. */
export const objectReference = (kind: string, namespace: string): z.ZodObject<ReturnType<typeof referenceFields>> =>
  z.object(referenceFields(kind, namespace)).meta({ 'x-kubernetes-map-type': 'atomic' });
