import { PAUSED, pauseReason, READY, type Reconciler, type Run } from '@pentad/shared-runtime';
import { Machine, ownerOf, waitingForOwner } from '@pentad/shared-runtime/cluster-api';
import { machineSizeProblems, requireNone } from '../api/limits.ts';
import { MACHINE_FINALIZER, VM_IDENTITIES_READY, VM_RUNNING } from '../api/names.ts';
import type { AzureMachine } from '../api/resources.ts';
import { requireUnprotectedAtEnd } from '../cluster/protection.ts';
import { CONDITION_LIST } from '../engine/report.ts';
import { mayHaveBuilt, releaseIfUnbuilt } from '../engine/unbuilt.ts';
import { Extension } from '../resources/extension.ts';
import { BACKOFF, type Services } from '../services.ts';
import { buildMachine } from './build.ts';
import { forgetOriginal, wasBuiltBefore } from './history.ts';
import { vmNameOf } from '../vm/names.ts';
import { MachinePasses } from './passes.ts';
import { MACHINE_TYPES } from './plan.ts';
import { awaitPrerequisites, clusterOf, requireAzureCluster, stopIfFailed } from './prerequisites.ts';
import { deleteMachine } from './teardown.ts';
import { watchesOf } from './watches.ts';

const STEP_CONDITIONS = [...MACHINE_TYPES, Extension].map(({ condition }) => condition);

export function azureMachineReconciler(services: Services, concurrency: number): Reconciler<AzureMachine> {
  const { settings } = services;
  const engine = services.newEngine();
  const passes = new MachinePasses(services, engine);
  return {
    for: services.azureMachines,
    watches: [...watchesOf(services), engine.turns],
    paused: (object) => pauseReason(object, clusterOf(object, services)),
    ownership: { builtBefore: wasBuiltBefore, forget: forgetOriginal, movable: true },
    status: {
      owned: [READY, PAUSED, VM_IDENTITIES_READY, ...STEP_CONDITIONS],
      lists: [CONDITION_LIST],
      observedGeneration: false,
    },
    finalizer: { name: MACHINE_FINALIZER, deferred: true, cleanup: (run) => cleanUp(run, services, passes) },
    reconcile: (run) => reconcile(run, services, passes),
    forget: (key) => engine.forget(key),
    concurrency,
    timeoutMs: settings.timeoutMs,
    backoff: BACKOFF,
  };
}

async function reconcile(run: Run<AzureMachine>, services: Services, passes: MachinePasses): Promise<void> {
  const { object } = run;
  const machine = ownerOf(object, services.machines);
  await meetNewerContract(run, machine);
  stopIfFailed(object);
  requireNone(machineSizeProblems(object.spec, 'spec'));
  if (!machine) throw waitingForOwner(object, [Machine]);
  await run.addFinalizer();
  const azureCluster = awaitPrerequisites(object, machine, services);
  await passes.open(run, { azureCluster, member: machine }, (tools) =>
    buildMachine({ ...tools, services, run, machine, azureCluster }),
  );
}

/** Gives a machine that was provisioned under contract v1beta1 the fields of v1beta2, whatever has become of it since. */
async function meetNewerContract(run: Run<AzureMachine>, machine: Machine | undefined): Promise<void> {
  const { spec, status } = run.object;
  const wasProvisioned = status?.ready === true || status?.vmState === 'Deleted';
  if (!status || !wasProvisioned || status.initialization?.provisioned) return;
  status.initialization = { provisioned: true };
  status.failureDomain = machine?.spec.failureDomain || spec.failureDomain || undefined;
  await run.flush();
}

async function cleanUp(run: Run<AzureMachine>, services: Services, passes: MachinePasses): Promise<void> {
  const { object, ownership } = run;
  if (!ownership.confirmed) {
    run.event(ownership.leftBehind(`the virtual machine ${vmNameOf(object)}`));
    return;
  }
  try {
    const azureCluster = requireAzureCluster(object, services);
    await requireUnprotectedAtEnd(run.client, azureCluster, { endsWith: [] });
    run.conditions.set({ type: VM_RUNNING, status: 'False', reason: 'Deleting' });
    const member = ownerOf(object, services.machines) ?? object;
    await passes.open(run, { azureCluster, member }, (tools) => deleteMachine({ ...tools, run }));
  } catch (error) {
    releaseIfUnbuilt(run, error, () => mayHaveBuilt(run) || Boolean(object.spec.providerID));
  }
}
