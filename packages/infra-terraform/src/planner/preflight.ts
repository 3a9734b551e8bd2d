import { ConfigMap, describeError, finding, type Finding, type Survey } from '@pentad/shared-runtime';
import { resolve, type Terraform } from '../api/resources.ts';
import { Deployment } from '../api/runner-pod.ts';
import { GitRepository } from '../flux/sources.ts';
import { isCopy } from './copies.ts';
import { targetOf } from './hosts.ts';
import { isPlanned, parseSettings, type Settings } from './settings.ts';

/** What will change for the planner that a cluster runs now. */
export async function* aboutPlanner(survey: Survey, objects: Terraform[]): AsyncGenerator<Finding> {
  for (const deployment of await survey.list(Deployment)) {
    const { namespace: ownNamespace = '', name: ownName } = deployment.metadata;
    if (!ownName.endsWith('-branch-planner')) continue;
    const args = deployment.spec?.template.spec?.containers[0]?.args ?? [];
    const flag = (name: string): string[] =>
      args.flatMap((arg) => (arg.startsWith(`--${name}=`) ? arg.slice(name.length + 3).split(',') : []));
    const [name = '', namespace = ownNamespace] = (flag('polling-configmap')[0] ?? 'branch-planner')
      .split('/')
      .reverse();
    const configMap = await survey.find(ConfigMap, { namespace, name });
    let settings: Settings;
    try {
      settings = parseSettings(configMap && { ...configMap.data }, ownNamespace);
    } catch (error) {
      yield finding('hazard', configMap ?? deployment, `The branch planner will not read it: ${describeError(error)}`);
      continue;
    }
    const allowed = [ownNamespace, ...flag('allowed-namespaces')];
    for (const object of objects.filter((each) => !isCopy(each) && isPlanned(each, settings))) {
      yield* aboutPrimary(survey, object, { settings, allowed });
    }
  }
}

async function* aboutPrimary(
  survey: Survey,
  object: Terraform,
  { settings, allowed }: { settings: Settings; allowed: string[] },
): AsyncGenerator<Finding> {
  yield finding('change', object, "Only pull requests into its source's branch will be planned, and none from a fork");
  if (allowed.length > 1 && !allowed.includes(object.metadata.namespace ?? '')) {
    yield finding(
      'hazard',
      object,
      'Its pull requests will get no plan; add its namespace to runner.serviceAccount.allowedNamespaces',
    );
  }
  const source = await survey.find(GitRepository, resolve(object, object.spec.sourceRef));
  try {
    if (source) targetOf(source, settings);
  } catch (error) {
    yield finding('hazard', object, `Its pull requests will get no plan. ${describeError(error)}`);
  }
}
