// The two objects that plan one pull request.
import type { Draft, KubeObject, ObjectRef } from '@pentad/shared-runtime';
import { sha256 } from '@pentad/shared-runtime/data';
import { labelValue, objectName } from '../api/labels.ts';
import { REQUESTED_AT } from '../api/names.ts';
import { resolve, type Terraform } from '../api/resources.ts';
import type { Spec } from '../api/spec.ts';
import type { GitRepository } from '../flux/sources.ts';
import type { PullRequest } from '../git-hosts/repository.ts';
import { PLANNER_LABEL, PRIMARY_LABEL, REQUEST_LABEL } from './names.ts';

/** Whoever applied the original would take a copy with these for its own, and prune it. */
const APPLIERS_LABEL =
  /^([a-z]+\.toolkit\.fluxcd\.io|argocd\.argoproj\.io|applyset\.kubernetes\.io)\/|^app\.kubernetes\.io\/(managed-by|instance)$/;

export function isCopy({ metadata }: KubeObject): boolean {
  return metadata.labels?.[PLANNER_LABEL] === 'true';
}

export function requestNumberOf({ metadata }: KubeObject): number {
  return Number(metadata.labels?.[REQUEST_LABEL]);
}

/** The name in it is the label's, which is shortened for a long one. */
export function primaryLabelOf(object: KubeObject): ObjectRef {
  const { namespace, name, labels } = object.metadata;
  return { namespace, name: isCopy(object) ? (labels?.[PRIMARY_LABEL] ?? '') : labelValue(name) };
}

export function copyRefOf({ metadata }: Terraform, number: number): ObjectRef {
  return { namespace: metadata.namespace, name: objectName(`${metadata.name}-pr-${number}`) };
}

function sourceRefOf(primary: Terraform, number: number): ObjectRef {
  const { namespace, name } = resolve(primary, primary.spec.sourceRef);
  const hash = sha256(`${primary.metadata.name}-${name}-${number}`).slice(0, 20);
  return { namespace, name: objectName(`${name}-${hash}-pr-${number}`) };
}

function labelsOf({ metadata }: KubeObject, number: number): Record<string, string> {
  return {
    ...Object.fromEntries(Object.entries(metadata.labels ?? {}).filter(([key]) => !APPLIERS_LABEL.test(key))),
    [PLANNER_LABEL]: 'true',
    [REQUEST_LABEL]: String(number),
    [PRIMARY_LABEL]: labelValue(metadata.name),
  };
}

export function sourceCopyOf(
  { primary, source }: { primary: Terraform; source: GitRepository },
  { number, headBranch, headCommit }: PullRequest,
  interval: string,
): Draft<GitRepository> {
  // Flux fetches at once when that annotation changes.
  const annotations = { [REQUESTED_AT]: headCommit };
  return {
    metadata: { ...sourceRefOf(primary, number), labels: labelsOf(source, number), annotations },
    spec: { ...source.spec, ref: { branch: headBranch }, interval },
  };
}

/** It reads the primary's state without its lock, and can change nothing. */
export function copyOf(primary: Terraform, number: number, serviceAccountName?: string): Draft<Terraform> {
  const { approvePlan, autoApprove, writeOutputsToSecret, healthChecks, breakTheGlass, suspend, tfstate, ...kept } =
    primary.spec;
  const ownState = { secretSuffix: primary.metadata.name, inClusterConfig: true };
  const spec: Spec = {
    ...kept,
    ...(!kept.backendConfig && !kept.cloud && { backendConfig: ownState }),
    sourceRef: { kind: 'GitRepository', ...sourceRefOf(primary, number) },
    serviceAccountName: serviceAccountName ?? kept.serviceAccountName,
    planOnly: true,
    plan: { lock: false },
    storeReadablePlan: 'human',
    force: false,
    destroyResourcesOnDeletion: false,
    enableInventory: false,
  };
  return { metadata: { ...copyRefOf(primary, number), labels: labelsOf(primary, number) }, spec };
}
