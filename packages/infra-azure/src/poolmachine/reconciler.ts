import {
  changed,
  findCondition,
  onlyCreatesAndDeletes,
  PAUSED,
  pauseReason,
  READY,
  Waiting,
  watch,
  type ConditionReport,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { labelledCluster, referenced, type Machine } from '@pentad/shared-runtime/cluster-api';
import { MEMBER_FINALIZER, VM_RUNNING } from '../api/names.ts';
import { AzureMachinePool, AzureMachinePoolMachine } from '../api/pool-resources.ts';
import { sameText } from '../arm/id.ts';
import { CONDITION_LIST } from '../engine/report.ts';
import { nodeOf, type Instance } from '../pools/members.ts';
import { poolRefOf } from '../pools/pools.ts';
import { Extension } from '../resources/extension.ts';
import type { Services } from '../services.ts';

const NODE_HEALTHY = 'NodeHealthy';

type Problem = Omit<ConditionReport, 'type' | 'status'> & { message: string };

/** Shows how one instance is doing. Its pool reads Azure, deletes the instance and releases the member. */
export function poolMachineReconciler(services: Services, concurrency: number): Reconciler<AzureMachinePoolMachine> {
  const { pools, clusters, machines } = services;
  return {
    for: pools.members,
    watches: [
      pools.reports.changes,
      watch(
        machines,
        (machine) => referenced(machine, machine.spec.infrastructureRef, AzureMachinePoolMachine),
        changed(({ status }) => [status?.nodeRef, status?.nodeInfo, findCondition(status?.conditions, 'NodeReady')]),
      ),
      watch(pools.scaleSets, ({ metadata }) => pools.membersOf(metadata), onlyCreatesAndDeletes),
      watch(
        clusters,
        ({ metadata }) => pools.scaleSetsOf(metadata).flatMap((pool) => pools.membersOf(pool.metadata)),
        changed(({ spec }) => spec?.paused),
      ),
    ],
    paused: (member) => pauseReason(member, labelledCluster(member, clusters)),
    status: {
      owned: [READY, PAUSED, VM_RUNNING, NODE_HEALTHY, Extension.condition],
      lists: [CONDITION_LIST],
      observedGeneration: false,
      readyOnSuccess: false,
    },
    finalizer: {
      name: MEMBER_FINALIZER,
      deferred: true,
      destroys: () => true,
      async cleanup({ object, client }) {
        const ref = poolRefOf(object);
        if (!ref.name || !(pools.scaleSets.get(ref) ?? (await client.find(AzureMachinePool, ref)))) return;
        throw new Waiting('Deleting', `Waiting for AzureMachinePool ${ref.name} to delete the instance`);
      },
    },
    reconcile: (run) => show(run, services),
    concurrency,
  };
}

function show({ object: member, conditions }: Run<AzureMachinePoolMachine>, { pools }: Services): void {
  const report = pools.reports.find(poolRefOf(member), member.metadata.uid);
  if (member.status?.ready) member.status.initialization = { provisioned: true };
  if (!report) return;
  const { instance, stale } = report;
  const machine = pools.machineOf(member);
  const { ready } = nodeOf({ member, machine });
  const status = (member.status ??= {});
  const node = machine?.status?.nodeRef?.name;
  Object.assign(status, {
    ready,
    latestModelApplied: !stale,
    provisioningState: instance?.state,
    instanceName: instance?.name,
  });
  if (sameText(instance?.state, 'Succeeded')) status.initialization = { provisioned: true };
  if (node)
    status.nodeRef = {
      ...(status.nodeRef?.name === node && status.nodeRef),
      apiVersion: 'v1',
      kind: 'Node',
      name: node,
    };
  status.version = machine?.status?.nodeInfo?.kubeletVersion ?? status.version;

  const problems = new Map([[VM_RUNNING, vmProblem(instance)]]);
  if (instance?.bootstrap) problems.set(Extension.condition, bootstrapProblem(instance.bootstrap));
  problems.set(NODE_HEALTHY, ready ? undefined : nodeProblem(machine));
  problems.set(READY, [...problems.values()].find(Boolean));
  for (const [type, problem] of problems) {
    if (problem) conditions.set({ type, status: 'False', ...problem });
    else conditions.setTrue(type);
  }
}

function vmProblem(instance: Instance | undefined): Problem | undefined {
  if (!instance)
    return { reason: 'Deleted', message: 'The instance is gone, so its Machine is deleted', severity: 'Warning' };
  const message = `The instance is in the state ${instance.state}`;
  if (sameText(instance.state, 'Failed')) return { reason: 'Failed', message, severity: 'Error' };
  if (sameText(instance.state, 'Deleting')) return { reason: 'Deleting', message };
  if (sameText(instance.state, 'Creating')) return { reason: 'Creating', message };
  if (!/^(stopped|deallocated)$/.test(instance.power ?? '')) return undefined;
  return {
    reason: 'Stopped',
    message: 'The instance is stopped: start it in Azure, or delete its Machine',
    severity: 'Warning',
  };
}

function bootstrapProblem(state: string): Problem | undefined {
  if (sameText(state, 'Succeeded')) return undefined;
  return sameText(state, 'Failed')
    ? {
        reason: 'BootstrapFailed',
        message: "The bootstrap extension has failed: read the instance's boot log",
        severity: 'Error',
      }
    : { reason: 'BootstrapInProgress', message: 'The bootstrap extension is waiting for the bootstrap data to finish' };
}

function nodeProblem(machine: Machine | undefined): Problem {
  const { reason = '', message } = findCondition(machine?.status?.conditions, 'NodeReady') ?? {};
  const name = machine?.status?.nodeRef?.name;
  if (!name) return { reason: 'NodeProvisioning', message: 'Waiting for its Node to join the cluster' };
  if (/Deleted|DoesNotExist/.test(reason))
    return { reason: 'NodeNotFound', message: `The Node ${name} is gone`, severity: 'Error' };
  return {
    reason: 'NodeConditionsFailed',
    message: `The Node ${name} is not ready${message ? `: ${message}` : ''}`,
    severity: 'Warning',
  };
}
