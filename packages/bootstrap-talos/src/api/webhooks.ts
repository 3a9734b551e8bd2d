import {
  describeError,
  isTopologyDryRun,
  jsonEqual,
  validating,
  type AdmissionWebhook,
  type FieldError,
} from '@pentad/shared-runtime';
import { parseContract } from '../talos/index.ts';
import { TalosConfig, TalosConfigTemplate } from './resources.ts';
import { GENERATE_TYPES, HOSTNAME_SOURCES, type TalosConfigSpec } from './spec.ts';

export const webhooks: AdmissionWebhook[] = [
  validating(TalosConfig, {
    name: 'vtalosconfig.cluster.x-k8s.io',
    validate(request) {
      const { object, oldObject } = request;
      if (!oldObject) return { errors: hostnameErrors(object.spec), warnings: foreseenTrouble(object.spec) };
      if (isTopologyDryRun(request) || isSameSpec(oldObject.spec, object.spec)) return {};
      return { errors: [{ field: 'spec', message: 'TalosConfig.Spec is immutable; create a new TalosConfig' }] };
    },
  }),
  validating(TalosConfigTemplate, {
    name: 'vtalosconfigtemplate.cluster.x-k8s.io',
    validate(request) {
      const { spec } = request.object.spec.template;
      if (!request.oldObject) {
        const refusals = hostnameErrors(spec).map(({ field, message }) => `${field} ${message}`);
        return { warnings: [...refusals, ...foreseenTrouble(spec)] };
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

function hostnameErrors(spec: TalosConfigSpec | undefined): FieldError[] {
  const source = spec?.hostname?.source;
  if (!source || HOSTNAME_SOURCES.some((known) => known === source)) return [];
  return [{ field: 'spec.hostname.source', message: `must be ${HOSTNAME_SOURCES.join(' or ')}, or empty` }];
}

/** Warnings rather than errors, so that whatever is stored today can still be moved or restored. */
function foreseenTrouble(spec: TalosConfigSpec | undefined): string[] {
  if (!spec) return [];
  const { generateType, talosVersion = '', data } = spec;
  if (!GENERATE_TYPES.includes(generateType)) return [`unknown generate type specified: "${generateType}"`];
  if (generateType === 'none') return data ? [] : ['generateType is none, but data is empty'];
  try {
    parseContract(talosVersion);
    return data ? ['data is ignored unless generateType is none'] : [];
  } catch (error) {
    return [`talosVersion: ${describeError(error)}`];
  }
}
