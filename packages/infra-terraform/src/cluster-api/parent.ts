// What the reconcilers of TerraformCluster and TerraformMachine share.
import {
  annotate,
  beside,
  changed,
  DELETING,
  edit,
  ensureOwner,
  findCondition,
  indexByReference,
  isDeleting,
  markOf,
  OWNER_ANNOTATION,
  ownerReference,
  PAUSED,
  pauseReason,
  READY,
  Secret,
  Stalled,
  Waiting,
  watch,
  type ConditionReport,
  type Informer,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { indexByCluster, PAUSED_ANNOTATION } from '@pentad/shared-runtime/cluster-api';
import type { JsonObject } from '@pentad/shared-runtime/data';
import { builtRevisionOf, CHILD_NAME, isMachine, PARENT_DELETED, parentKindOf } from '../api/child.ts';
import { TerraformMachine, type Parent } from '../api/cluster-api.ts';
import { REASON, STATE_MEMO, TERRAFORM_READY } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { memoOf } from '../api/state-memo.ts';
import {
  childRefOf,
  follow,
  inputsOfChild,
  inputsRefOf,
  newChild,
  outputsRefOf,
  problemOfVariables,
  setModule,
  type Inputs,
} from './child.ts';
import type { ClusterLookups } from './lookups.ts';
import { outputsIn } from './outputs.ts';

const FINALIZER = 'infra-terraform.pentad/child';
const CONCURRENCY = 10;
const CACHE_RETRY_MS = 5000;

export function parentReconciler<T extends Parent>(
  parents: Informer<T>,
  lookups: ClusterLookups,
  own: Pick<Reconciler<T>, 'reconcile' | 'ignore' | 'watches'>,
): Reconciler<T> {
  const [withChild, withOutputs] = [
    indexByReference(parents, 'child', (parent) => [childRefOf(parent)]),
    indexByReference(parents, 'outputs', (parent) => [outputsRefOf(parent)]),
  ];
  const inCluster = indexByCluster(parents);
  return {
    ...own,
    for: parents,
    concurrency: CONCURRENCY,
    watches: [
      ...(own.watches ?? []),
      watch(
        lookups.children,
        ({ metadata }) => withChild(metadata),
        changed((child) => [readinessOf(child), child.spec, annotationsOf(child), child.metadata.ownerReferences]),
      ),
      watch(lookups.secrets, ({ metadata }) => withOutputs(metadata)),
      watch(
        lookups.clusters,
        ({ metadata }) => inCluster(metadata),
        changed(({ spec, status }) => [spec, status?.initialization]),
      ),
    ],
    paused: (parent) => pauseReason(parent, lookups.clusterOf(parent)),
    async whilePaused({ object, client }) {
      const child = lookups.children.get(childRefOf(object));
      if (!child || parentKindOf(child) !== object.kind) return;
      await edit(client, { kind: Terraform, object: child }, (copy) => annotate(copy, PAUSED_ANNOTATION, 'true'));
    },
    status: { owned: [READY, TERRAFORM_READY, PAUSED, DELETING] },
    annotations: [],
    finalizer: { name: FINALIZER, destroys: () => true, cleanup: (run) => deleteChild(run, lookups) },
  };
}

/** A first pass writes the memo and the owner's record, which say nothing to the parent until something is built. */
function annotationsOf(child: Terraform): unknown {
  const { [STATE_MEMO]: memo, [OWNER_ANNOTATION]: owner, ...others } = child.metadata.annotations ?? {};
  return [others, builtRevisionOf(child) && [memo, owner]];
}

/** Nothing only if the parent has yet to make one. */
export function findChild({ object, conditions }: Run<Parent>, { children }: ClusterLookups): Terraform | undefined {
  const ref = childRefOf(object);
  const child = children.get(ref);
  if (child && parentKindOf(child) !== object.kind) {
    throw new Stalled('NameTaken', `The Terraform ${ref.name} was not made by this ${object.kind}: rename one of them`);
  }
  const isBuilt = 'providerID' in object.spec;
  if (child || (!isBuilt && object.metadata.annotations?.[CHILD_NAME] !== ref.name)) return child;
  conditions.remove(TERRAFORM_READY);
  const otherwise = isBuilt ? 'delete the Machine' : `remove the annotation ${CHILD_NAME} to build anew`;
  throw new Waiting('TerraformMissing', `Its Terraform ${ref.name} has gone: restore it, or ${otherwise}`, {
    severity: 'Warning',
  });
}

/** Makes the child, or brings it up to date. With no inputs, its module stays as it is. */
export async function ensureChild(
  run: Run<Parent>,
  found: { child: Terraform; inputs?: Inputs } | { child: Terraform | undefined; inputs: Inputs },
): Promise<void> {
  const { object, client } = run;
  const { child, inputs } = found;
  const problem = inputs && problemOfVariables(object);
  if (problem) throw new Stalled(REASON.invalidSpec, problem);
  if (child) {
    await edit(client, { kind: Terraform, object: child }, (copy) => {
      follow(copy, object);
      if (inputs) setModule(copy, object, inputs);
    });
  } else if (inputs) await client.create(Terraform, newChild(object, inputs));
  annotate(object, CHILD_NAME, childRefOf(object).name);
}

/** For a machine. A restore drops the reference, without which the Secret would neither move nor go. */
export async function ownInputs({ object, client }: Run<Parent>, { secrets }: ClusterLookups): Promise<void> {
  const secret = secrets.get(inputsRefOf(object));
  if (secret) await ensureOwner(client, { kind: secrets.kind, object: secret }, ownerReference(object));
}

/** Waits until the module has been applied. Nothing when only its Secret is missing, and the status stands. */
export async function awaitOutputs(run: Run<Parent>, lookups: ClusterLookups): Promise<JsonObject | undefined> {
  const { object, client, conditions } = run;
  const ref = childRefOf(object);
  const child = lookups.children.get(ref);
  const readiness = child ? readinessOf(child) : progressOf(ref.name);
  conditions.set({ type: TERRAFORM_READY, ...readiness });
  if (!child || builtRevisionOf(child) === undefined) throw waitFor(readiness);
  if (memoOf(child)?.owned === false) {
    const { adoptCommand } = await lookups.ownershipOf(child);
    const problem = `The state of its Terraform ${ref.name} is not proved to be its own`;
    throw new Stalled(REASON.ownedElsewhere, `${problem}: delete this copy, or take it over with ${adoptCommand}`);
  }
  // A copy comes with its original's outputs, and has yet to find that out.
  if (markOf(child) === undefined || !memoOf(child)) throw waitFor(readiness);
  // A provider ID is for good, and until the pass ends the Secret may hold that of a failed attempt.
  if (isMachine(child) && !('providerID' in object.spec) && readiness.status !== 'True') throw waitFor(readiness);
  // The cache may not have seen the runner's write yet.
  const secret = await client.find(Secret, outputsRefOf(object));
  if (!secret && object.status?.initialization?.provisioned && conditions.isTrue(READY)) return undefined;
  if (!secret && readiness.status !== 'True') throw waitFor(readiness);
  return outputsIn(secret);
}

type Readiness = Omit<ConditionReport, 'type'>;

function readinessOf({ metadata, status }: Terraform): Readiness {
  const ready = findCondition(status?.conditions, READY);
  const { reason = REASON.progressing, message = '' } = ready ?? {};
  // Each stage of a pass would cost a write here, and more in Cluster API.
  if (reason === REASON.progressing) return progressOf(metadata.name);
  if (ready?.status === 'True') return { status: 'True', reason: READY };
  return { status: 'False', reason, message: `Terraform ${metadata.name}: ${message}`, severity: 'Warning' };
}

function progressOf(name: string): Readiness {
  return { status: 'Unknown', reason: 'WaitingForTerraform', message: `Waiting for the Terraform ${name}` };
}

function waitFor({ status, reason, message = '', severity }: Readiness): Waiting {
  return new Waiting(status === 'False' ? reason : 'WaitingForTerraform', message, { severity });
}

async function deleteChild(run: Run<Parent>, lookups: ClusterLookups): Promise<void> {
  const { object, client } = run;
  if (lookups.clusters.state === 'syncing') {
    const message = 'The controller cannot list Clusters yet, so it cannot tell whether this one is paused';
    throw new Waiting('WaitingForOwner', message, { retryAfterMs: CACHE_RETRY_MS });
  }
  const ref = childRefOf(object);
  const child = await client.find(Terraform, ref);
  const hasMadeChild = child
    ? parentKindOf(child) === object.kind
    : object.metadata.annotations?.[CHILD_NAME] === ref.name;
  if (hasMadeChild && object.kind === TerraformMachine.kind) await ownInputs(run, lookups);
  if (!child || !hasMadeChild) return reportState(run);
  await edit(client, { kind: Terraform, object: child }, (copy) => {
    follow(copy, object);
    // A destroy that fails may need another variable or path.
    if (!problemOfVariables(object)) setModule(copy, object, inputsOfChild(child));
    annotate(copy, PARENT_DELETED, 'true');
  });
  if (!isDeleting(child)) await client.delete(Terraform, ref, { uid: child.metadata.uid });
  const readiness = readinessOf(child);
  if (isDeleting(child) && readiness.status === 'False') throw waitFor(readiness);
  throw new Waiting(DELETING, `Waiting for the Terraform ${ref.name} to destroy its resources`);
}

/** A child that has destroyed its resources has deleted its state. */
async function reportState(run: Run<Parent>): Promise<void> {
  const { object, client } = run;
  const state = await client.find(Secret, beside(object, `tfstate-default-${childRefOf(object).name}`));
  if (!state || isDeleting(state)) return;
  const message = `Left the state in the Secret ${state.metadata.name}, and the resources in it`;
  run.event({ type: 'Warning', reason: REASON.leftBehind, message });
}
