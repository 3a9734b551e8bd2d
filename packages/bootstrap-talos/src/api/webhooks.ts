import {
  validating,
  type AdmissionRequest,
  type AdmissionWebhook,
  type FieldError,
  type KubeObject,
  type Verdict,
} from '@pentad/shared-runtime';
import { Cluster, isTopologyDryRun } from '@pentad/shared-runtime/cluster-api';
import { jsonEqual } from '@pentad/shared-runtime/data';
import { renderJob } from '../talos/index.ts';
import type { RecipeInputs } from '../talosconfig/recipe.ts';
import { certainRefusal, type Unowned } from '../talosconfig/trial.ts';
import { VELERO_LABEL } from './names.ts';
import { TalosConfig, TalosConfigTemplate } from './resources.ts';
import { GENERATE_TYPES, HOSTNAME_SOURCES, type TalosConfigSpec } from './spec.ts';

export const webhooks: AdmissionWebhook[] = [
  validating(TalosConfig, {
    name: 'vtalosconfig.cluster.x-k8s.io',
    validate(request) {
      const { object, oldObject } = request;
      if (!oldObject) return judge(request, 'spec', { ...object.metadata, spec: object.spec });
      if (isTopologyDryRun(request) || isSameSpec(oldObject.spec, object.spec)) return {};
      return { errors: [{ field: 'spec', message: 'TalosConfig.Spec is immutable; create a new TalosConfig' }] };
    },
  }),
  validating(TalosConfigTemplate, {
    name: 'vtalosconfigtemplate.cluster.x-k8s.io',
    validate(request) {
      const { spec, metadata } = request.object.spec.template;
      if (!request.oldObject) {
        const { name } = request.object.metadata;
        return spec ? judge(request, 'spec.template.spec', { name, annotations: metadata?.annotations, spec }) : {};
      }
      if (isTopologyDryRun(request) || isSameSpec(request.oldObject.spec.template.spec, spec)) return {};
      const message = 'TalosConfigTemplate.Spec is immutable; create a new template and refer to that';
      return { errors: [{ field: 'spec.template.spec', message }] };
    },
  }),
];

/** Go clients write an unset field as its empty value, or leave out an empty one. Neither is a change. */
function isSameSpec(old: TalosConfigSpec | undefined, updated: TalosConfigSpec | undefined): boolean {
  const gist = (spec: Partial<TalosConfigSpec> = {}): unknown => [
    spec.generateType ?? '',
    spec.talosVersion ?? '',
    spec.data ?? '',
    spec.hostname?.source ?? '',
    spec.configPatches?.map(({ op, path, value }) => [op, path, value ?? null]) ?? [],
    spec.strategicPatches ?? [],
  ];
  return jsonEqual(gist(old), gist(updated));
}

/** Refuses a new spec that cannot work. One that is being moved or restored gets a warning, so that the rest arrives. */
async function judge(request: AdmissionRequest<KubeObject>, field: string, unowned: Unowned): Promise<Verdict> {
  const { object, client, jobs } = request;
  const { generateType, data, hostname } = unowned.spec;
  const warnings = data && generateType !== 'none' ? ['data is ignored unless generateType is none'] : [];
  // The API server waits for 10 s. What takes longer is left to the controller.
  const signal = AbortSignal.timeout(6000);
  const engine: RecipeInputs['engine'] = (input) => jobs.run(renderJob, input, signal);
  try {
    const problem = fieldProblem(field, { generateType, hostname });
    if (!problem && (await certainRefusal(unowned, [], engine)) === undefined) return { warnings };
    const clusters = await client.with({ signal }).list(Cluster, { namespace: object.metadata.namespace });
    const message = problem?.message ?? (await certainRefusal(unowned, clusters, engine));
    if (message === undefined) return { warnings };
    const error = { field: problem?.field ?? field, message };
    const isArriving = object.metadata.labels?.[VELERO_LABEL] ?? clusters.some(({ spec }) => spec?.paused);
    return isArriving ? { warnings: [...warnings, `${error.field}: ${message}`] } : { errors: [error], warnings };
  } catch (error) {
    if (!signal.aborted) throw error;
    return {
      warnings: [...warnings, 'the patches take too long to check here: see the conditions of each TalosConfig'],
    };
  }
}

function fieldProblem(field: string, { generateType, hostname }: TalosConfigSpec): FieldError | undefined {
  if (!GENERATE_TYPES.includes(generateType)) {
    return { field: `${field}.generateType`, message: `unknown generate type specified: "${generateType}"` };
  }
  if (!hostname?.source || HOSTNAME_SOURCES.some((known) => known === hostname.source)) return undefined;
  return { field: `${field}.hostname.source`, message: `must be ${HOSTNAME_SOURCES.join(' or ')}, or empty` };
}
