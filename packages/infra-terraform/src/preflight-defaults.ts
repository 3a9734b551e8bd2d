// What the defaults that differ from tofu-controller's, and from earlier releases', mean for a cluster.
import {
  ConfigMap,
  defineKind,
  finding,
  Secret,
  type Finding,
  type KubeObject,
  type Survey,
} from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import { resolve, type Terraform } from './api/resources.ts';
import { Deployment } from './api/runner-pod.ts';
import { isBuiltBefore } from './api/state-memo.ts';
import { approvesAutomatically } from './plans/approval.ts';

export type Rule = [level: Finding['level'], holds: unknown, message: string];

const FORMER_GRACE_SECONDS = 30;

const ClusterRoleBinding = defineKind({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRoleBinding',
  plural: 'clusterrolebindings',
  namespaced: false,
});

export function defaultsOf(object: Terraform): Rule[] {
  const { metadata, spec } = object;
  const { backendConfig, cliConfigSecretRef, webhooks = [] } = spec;
  const backendNamespace = /backend\s+"kubernetes"[^]*?\bnamespace\s*=\s*"([\w-]+)"/.exec(
    backendConfig?.customConfiguration ?? '',
  )?.[1];
  const other = [backendNamespace, cliConfigSecretRef?.namespace].find((each) => each && each !== metadata.namespace);
  const isRunning = isBuiltBefore(object);
  const hasVariables = spec.values !== undefined || Boolean(spec.vars?.length) || Boolean(spec.varsFrom?.length);
  const causes = [
    ...(hasVariables ? ['a *.auto.tfvars file that sets one of its variables'] : []),
    ...(spec.upgradeOnInit ? ['a dependency lock file'] : []),
  ];
  return [
    ['hazard', other, `Its runner will have no rights in the namespace ${other ?? ''}; give it a RoleBinding there`],
    [
      'hazard',
      spec.cloud && webhooks.some(({ enabled, payloadType }) => enabled && payloadType !== 'SpecOnly'),
      'It will stop, because its webhooks got an empty plan from this backend; use payloadType SpecOnly',
    ],
    [
      'change',
      isRunning && causes.length > 0 && approvesAutomatically(object),
      `If its module has ${causes.join(', or ')}, its first plan with changes will wait for approval`,
    ],
    [
      'change',
      JSON.stringify(spec.values ?? '').includes('${{'),
      'It will stop if a template in spec.values names a key that does not exist',
    ],
    [
      'change',
      isRunning && (spec.dependsOn?.length ?? 0) > 0 && spec.varsFrom?.some(({ kind }) => kind === 'Secret'),
      "Another object's list or map will reach a variable as that, unless the variable has type = string",
    ],
    ['change', spec.planOnly && spec.destroyResourcesOnDeletion, 'Deleting it will destroy nothing, as it is planOnly'],
    [
      'change',
      spec.targets?.length && spec.destroyResourcesOnDeletion,
      'Its deletion will wait while resources outside spec.targets remain',
    ],
    [
      'change',
      isRunning && spec.runnerTerminationGracePeriodSeconds === FORMER_GRACE_SECONDS,
      'It keeps the 30 s that a deleted runner has to save the state; set runnerTerminationGracePeriodSeconds to 3600',
    ],
  ];
}

export async function* aboutMissingKeys(survey: Survey, object: Terraform): AsyncGenerator<Finding> {
  const { varsFrom = [], backendConfigsFrom = [], fileMappings = [] } = object.spec;
  const references = [
    ...varsFrom.map(({ varsKeys = [], ...ref }) => ({ ...ref, keys: varsKeys.map((key) => key.replace(/:.*/, '')) })),
    ...backendConfigsFrom,
    ...fileMappings.map(({ secretRef: { name, key = '' } }) => ({
      kind: 'Secret',
      name,
      keys: [key],
      optional: false,
    })),
  ];
  for (const { kind, name, keys = [], optional } of references) {
    if (optional || keys.length === 0) continue;
    const found = await survey.find<KubeObject>(kind === 'Secret' ? Secret : ConfigMap, resolve(object, { name }));
    const lacks = (key: string): boolean =>
      (valueAt(found, ['data', key]) ?? valueAt(found, ['binaryData', key])) === undefined;
    for (const key of found ? keys.filter(lacks) : []) {
      yield finding('hazard', object, `It will stop, because the ${kind} ${name} has no key "${key}"; add that key`);
    }
  }
}

export async function* aboutInstallation(survey: Survey): AsyncGenerator<Finding> {
  const binding = await survey.find(ClusterRoleBinding, { name: 'tf-runner-rolebinding' });
  if (binding) {
    const advice = 'give a RoleBinding to any whose module reads Secrets or ConfigMaps elsewhere';
    yield finding('hazard', binding, `Each runner will reach only its own namespace; ${advice}`);
  }
  const labels = { matchLabels: { 'app.kubernetes.io/name': 'tofu-controller' } };
  for (const deployment of await survey.list(Deployment, { labels })) {
    if (!/"name":"https?_proxy","value":"[^"]*@/i.test(JSON.stringify(deployment))) continue;
    const advice = "give them one of their own in each object's runnerPodTemplate";
    yield finding('hazard', deployment, `Runners will get its proxy without the login; ${advice}`);
  }
}
