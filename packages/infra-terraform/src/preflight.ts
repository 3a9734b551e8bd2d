import {
  beside,
  findCondition,
  finding,
  keyOf,
  Lease,
  Pod,
  Secret,
  type Finding,
  type Survey,
} from '@pentad/shared-runtime';
import { APPLY } from './api/names.ts';
import { Terraform } from './api/resources.ts';
import { isBuiltBefore } from './api/state-memo.ts';
import { aboutInstallation, aboutMissingKeys, defaultsOf, type Rule } from './preflight-defaults.ts';
import { aboutTemplates } from './preflight-templates.ts';
import { podRef } from './api/runner-pod.ts';
import { aboutPlanner } from './planner/preflight.ts';
import { isRunning } from './pods/pod-status.ts';
import { isHeldBy } from './pods/predecessors.ts';
import { approvesAutomatically, isApproved, neverApplies } from './plans/approval.ts';
import { rivalOf } from './state/rivals.ts';
import { backendOf } from './tofu/backend.ts';
import { leaseRef, lockOf, secretName } from './tofu/kubernetes-state.ts';

export async function* preflight(survey: Survey): AsyncGenerator<Finding> {
  const secrets = await survey.list(Secret, { metadataOnly: true });
  const names = new Set(secrets.map(({ metadata }) => keyOf(metadata)));
  const objects = await survey.objects(Terraform);
  yield* aboutInstallation(survey);
  yield* aboutTemplates(survey, objects);
  yield* aboutPlanner(survey, objects);
  for (const object of objects) {
    const rival = isBuiltBefore(object) && !neverApplies(object) && rivalOf(object, objects);
    if (rival) {
      yield finding(
        'hazard',
        object,
        `It shares its state with ${rival}, so neither will apply until one of them adopts it`,
      );
    }
    yield* aboutMissingKeys(survey, object);
    for (const [level, holds, message] of [...hazardsOf(object), ...changesOf(object), ...defaultsOf(object)]) {
      if (holds) yield finding(level, object, message);
    }
    yield* aboutState(survey, object, (name) => names.has(keyOf(beside(object, name))));
  }
}

function hazardsOf(object: Terraform): Rule[] {
  const { spec, status } = object;
  const image = spec.runnerPodTemplate?.spec?.image;
  return [
    [
      'blocker',
      findCondition(status?.conditions, APPLY)?.status === 'Unknown',
      'A plan is being applied, and tofu-controller ends its runs when it stops; wait until it has finished',
    ],
    ['hazard', image, `Our runner will be copied into its image ${image ?? ''}, which needs /bin/sh and the CLI`],
    [
      'hazard',
      (spec.cloud ?? spec.backendConfig?.disable) && spec.destroyResourcesOnDeletion,
      'Deleting it will really destroy its resources, which tofu-controller skipped with this backend',
    ],
    [
      'hazard',
      spec.remediation && !spec.remediation.retries,
      'It will run, although remediation with no retries kept it from running; set suspend if that was meant',
    ],
    [
      'hazard',
      spec.vars?.some(({ valueFrom }) => valueFrom),
      'vars[].valueFrom will give its value and no longer null, which may change the plan',
    ],
  ];
}

function changesOf(object: Terraform): Rule[] {
  const { spec } = object;
  const isManual = !approvesAutomatically(object) && !neverApplies(object);
  return [
    ['ignored', spec.enterprise, 'spec.enterprise is not read'],
    ['change', spec.planOnly && spec.force, 'planOnly will beat force, so nothing will be applied'],
    ['change', isManual && !spec.disableDriftDetection, 'Drift will give a plan to approve'],
    [
      'change',
      isManual && isApproved(object),
      'approvePlan names its pending plan, but may be older than it; you may have to approve it again',
    ],
    ['change', spec.healthChecks?.length, 'Health checks will run on every pass, and can turn Ready False'],
  ];
}

async function* aboutState(
  survey: Survey,
  object: Terraform,
  hasSecret: (name: string) => boolean,
): AsyncGenerator<Finding> {
  const { location } = backendOf(object, { local: false, inPod: true, settings: new Map() });
  // Those settings may put the state anywhere.
  if (!location || object.spec.backendConfigsFrom?.length) return;
  const name = secretName(location);
  if (hasSecret(`${name}-part-1`)) {
    const advice = 'keep a runner image with Terraform, or move the state to another backend';
    yield finding('hazard', object, `Its state ${name} is split over Secrets, which OpenTofu cannot read; ${advice}`);
  }
  if (object.status?.lastAppliedRevision && !object.status.plan?.isDestroyPlan && !hasSecret(name)) {
    yield finding('hazard', object, `Its state ${name} is missing, so it will stop with StateEmptied; restore it`);
  }
  const lease = await survey.find(Lease, leaseRef(location));
  const lock = lease && lockOf(lease);
  if (!lock) return;
  const pod = await survey.find(Pod, podRef(object));
  yield pod && isRunning(pod) && isHeldBy(lock, pod)
    ? finding('blocker', object, `Its runner holds the state lock ${lock.id}; wait until that run has finished`)
    : finding('hazard', object, `Nothing will run while the state lock ${lock.id} is held by ${lock.holder}; free it`);
}
