// What an object refers to.
import { beside, type ObjectRef } from '@pentad/shared-runtime';
import { resolve, type Terraform } from './resources.ts';
import { memoOf } from './state-memo.ts';

export type DataKindName = 'Secret' | 'ConfigMap';

type Reference = { name?: string; namespace?: string } | undefined;

const resolveAll = (object: Terraform, references: Reference[]): ObjectRef[] =>
  references.flatMap((reference) => (reference ? [resolve(object, reference)] : []));

/** The Secrets or ConfigMaps that an object's passes read. */
export function inputsOf(object: Terraform, kind: DataKindName): ObjectRef[] {
  const { varsFrom = [], backendConfigsFrom = [], vars = [] } = object.spec;
  const { readInputsFromSecrets = [], fileMappings = [], cliConfigSecretRef } = object.spec;
  const isSecret = kind === 'Secret';
  return resolveAll(object, [
    ...[...varsFrom, ...backendConfigsFrom].filter((each) => each.kind === kind),
    ...vars.map(({ valueFrom }) => (isSecret ? valueFrom?.secretKeyRef : valueFrom?.configMapKeyRef)),
    ...environmentOf(object, kind),
    ...(isSecret ? [...readInputsFromSecrets, ...fileMappings.map((each) => each.secretRef), cliConfigSecretRef] : []),
  ]);
}

function environmentOf({ spec }: Terraform, kind: DataKindName): Reference[] {
  const { env = [], envFrom = [] } = spec.runnerPodTemplate?.spec ?? {};
  const isSecret = kind === 'Secret';
  return [
    ...env.map(({ valueFrom }) => (isSecret ? valueFrom?.secretKeyRef : valueFrom?.configMapKeyRef)),
    ...envFrom.map((source) => (isSecret ? source.secretRef : source.configMapRef)),
  ];
}

/** Those that the kubelet reads when it starts the runner. */
export function podInputsOf(object: Terraform, kind: DataKindName): ObjectRef[] {
  const sources = (object.spec.runnerPodTemplate?.spec?.volumes ?? []).flatMap(({ secret, configMap, projected }) => [
    { secret: secret && { name: secret.secretName }, configMap },
    ...(projected?.sources ?? []),
  ]);
  const mounted = sources.map((source) => (kind === 'Secret' ? source.secret : source.configMap));
  return resolveAll(object, [...environmentOf(object, kind), ...mounted]);
}

export function outputsSecretOf(object: Terraform): ObjectRef | undefined {
  const name = object.spec.writeOutputsToSecret?.name;
  return name ? beside(object, name) : undefined;
}

export function destroysOnDeletion(object: Terraform): boolean {
  const { destroyResourcesOnDeletion, planOnly } = object.spec;
  return destroyResourcesOnDeletion && !planOnly && memoOf(object)?.owned !== false;
}
