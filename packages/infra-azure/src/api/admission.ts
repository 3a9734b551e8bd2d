import {
  mutating,
  validating,
  type AdmissionRequest,
  type AdmissionWebhook,
  type FieldError,
  type Kind,
  type KubeObject,
  type Resource,
  type ValidatingWebhook,
} from '@pentad/shared-runtime';
import { clusterSizeProblems, machineSizeProblems } from './limits.ts';
import { GROUP } from './names.ts';
import { isSame, type Problems } from './problems.ts';
import { AzureCluster, AzureClusterTemplate, AzureMachine, AzureMachineTemplate } from './resources.ts';
import { fillZeroValues } from './zero-values.ts';

export const TEMPLATE = 'spec.template.spec';

function sizeProblems(object: KubeObject): FieldError[] {
  const { kind } = object;
  if (kind === AzureCluster.kind) return clusterSizeProblems((object as AzureCluster).spec, 'spec');
  if (kind === AzureMachine.kind) return machineSizeProblems((object as AzureMachine).spec, 'spec');
  if (kind === AzureClusterTemplate.kind)
    return clusterSizeProblems((object as AzureClusterTemplate).spec.template.spec, TEMPLATE);
  return kind === AzureMachineTemplate.kind
    ? machineSizeProblems((object as AzureMachineTemplate).spec.template.spec, TEMPLATE)
    : [];
}

/** Defaulting comes before the schema's check, which names what is wrong with an object too broken to default. */
export function defaults<T extends KubeObject & { spec: unknown }>(
  kind: Resource<T>,
  mutate: (request: AdmissionRequest<T>) => void | Promise<void>,
  { skipsMetadataUpdates = true } = {},
): AdmissionWebhook {
  return mutating(kind, {
    name: `default.${kind.kind.toLowerCase()}.${GROUP}`,
    skipsMetadataUpdates,
    async mutate(request) {
      try {
        fillZeroValues(request.object.spec, kind.definition.spec);
        if (sizeProblems(request.object).length === 0) await mutate(request);
      } catch (error) {
        if (kind.schema?.safeParse(request.object).success) throw error;
      }
    },
  });
}

/** A fault that the stored object already has stops no update: the controller must be able to write to it. */
export function rules<T extends KubeObject & { spec?: unknown }>(
  kind: Kind<T>,
  problems: (request: AdmissionRequest<T>) => Problems | AsyncIterable<FieldError>,
  warnings?: (object: T, old: T | undefined) => string[],
): ValidatingWebhook {
  return validating(kind, {
    name: `validation.${kind.kind.toLowerCase()}.${GROUP}`,
    async validate(request) {
      const { object, oldObject } = request;
      if (!object.spec) return { errors: [{ field: 'spec', message: 'is required' }] };
      const oversized = sizeProblems(object);
      if (oversized.length > 0) return { errors: isSame(oldObject?.spec, object.spec) ? [] : oversized };
      const stored =
        oldObject?.spec && sizeProblems(oldObject).length === 0
          ? await Array.fromAsync(problems({ ...request, object: oldObject, oldObject: undefined }))
          : [];
      const known = new Set(stored.map(({ field, message }) => `${field} ${message}`));
      return {
        errors: (await Array.fromAsync(problems(request))).filter(
          (error) => !known.has(`${error.field} ${error.message}`),
        ),
        warnings: warnings?.(object, oldObject),
      };
    },
  });
}
