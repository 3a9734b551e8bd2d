import { isUtf8 } from 'node:buffer';
import {
  annotationsChanged,
  beside,
  changed,
  encodeSecretData,
  findCondition,
  hasAnnotation,
  indexByReference,
  isConditionTrue,
  isDeleting,
  ownerReference,
  READY,
  Secret,
  secretBytes,
  Stalled,
  Waiting,
  watch,
  type KubeObject,
  type ObjectRef,
  type Reconciler,
  type Run,
  type Watch,
} from '@pentad/shared-runtime';
import {
  indexByCluster,
  isControlPlaneMachine,
  isInfrastructureProvisioned,
  labelledCluster,
  Machine,
  MANAGED_BY_ANNOTATION,
  ownerOf,
  referenced,
  waitingForOwner,
  type Cluster,
} from '@pentad/shared-runtime/cluster-api';
import { jsonEqual, type JsonObject } from '@pentad/shared-runtime/data';
import { BOOTSTRAP_DATA, builtRevisionOf, CLUSTER_OUTPUTS, isMachine } from '../api/child.ts';
import { TerraformMachine } from '../api/cluster-api.ts';
import { TYPE_SUFFIX } from '../api/keys.ts';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { childRefOf, hasFixedModule, inputsRefOf, outputsRefOf, type Inputs } from './child.ts';
import type { ClusterLookups } from './lookups.ts';
import { optionalOutput, OUTPUTS, outputsIn, requiredOutput } from './outputs.ts';
import { awaitOutputs, ensureChild, findChild, ownInputs, parentReconciler } from './parent.ts';

type MachineRun = Run<TerraformMachine>;

const ADVICE = 'correct the module, and delete the Machine to have it replaced';

export function machineReconciler(lookups: ClusterLookups): Reconciler<TerraformMachine> {
  return parentReconciler(lookups.terraformMachines, lookups, {
    watches: watchesOf(lookups),
    async reconcile(run) {
      const machine = ownerOf(run.object, lookups.machines);
      const cluster = lookups.clusterOf(run.object);
      if (!machine || !cluster) throw waitingForOwner(run.object, [Machine]);
      const child = findChild(run, lookups);
      if (child && hasFixedModule(child)) {
        await ensureChild(run, { child });
        await ownInputs(run, lookups);
      } else await ensureChild(run, { child, inputs: await writeInputs(run, { machine, cluster }, lookups) });
      const outputs = await awaitOutputs(run, lookups);
      if (child && outputs) report(run, child, outputs);
      if (child) requirePresent(run, child);
    },
  });
}

function watchesOf(lookups: ClusterLookups): Watch[] {
  const { machines, clusters, terraformClusters, terraformMachines, children, secrets } = lookups;
  const infrastructureOf = (machine: Machine): ObjectRef[] =>
    referenced(machine, machine.spec.infrastructureRef, TerraformMachine);
  const bootedBy = indexByReference(machines, 'bootstrap', (machine) => {
    const name = machine.spec.bootstrap.dataSecretName;
    return name === undefined ? [] : [beside(machine, name)];
  });
  const inCluster = indexByCluster(terraformMachines);
  const unbuiltBeside = (infrastructure: KubeObject): TerraformMachine[] => {
    const cluster = labelledCluster(infrastructure, clusters);
    return cluster ? inCluster(cluster.metadata).filter(({ spec }) => spec.providerID === undefined) : [];
  };
  const withOutputs = indexByReference(terraformClusters, 'machine-inputs', (each) => [outputsRefOf(each)]);
  return [
    watch(
      machines,
      infrastructureOf,
      changed(({ spec }) => spec),
    ),
    watch(terraformClusters, unbuiltBeside),
    watch(children, (child) => (isMachine(child) ? [] : unbuiltBeside(child)), annotationsChanged),
    watch(secrets, ({ metadata }) => [
      ...bootedBy(metadata).flatMap(infrastructureOf),
      ...withOutputs(metadata).flatMap(unbuiltBeside),
    ]),
  ];
}

/** The secret inputs get a Secret of the machine's own, which stays as it is once the machine is built. */
async function writeInputs(
  run: MachineRun,
  { machine, cluster }: { machine: Machine; cluster: Cluster },
  lookups: ClusterLookups,
): Promise<Inputs> {
  const { object, client } = run;
  const { outputs, dependsOn } = await awaitCluster(run, cluster, lookups);
  const data = encodeSecretData({
    [BOOTSTRAP_DATA]: await awaitBootstrapData(run, machine),
    [CLUSTER_OUTPUTS]: JSON.stringify(outputs),
    [CLUSTER_OUTPUTS + TYPE_SUFFIX]: '"dynamic"',
  });
  const ref = inputsRefOf(object);
  const stored = await client.find(Secret, ref);
  const metadata = { ...ref, ownerReferences: [ownerReference(object)] };
  if (!stored) await client.create(Secret, { metadata, data });
  else if (!jsonEqual(stored.data, data)) await client.update(Secret, { ...stored, data });
  const vars = {
    cluster_name: cluster.metadata.name,
    cluster_namespace: cluster.metadata.namespace,
    machine_name: machine.metadata.name,
    machine_role: isControlPlaneMachine(machine) ? 'control-plane' : 'worker',
    kubernetes_version: machine.spec.version,
    failure_domain: machine.spec.failureDomain,
  };
  return { vars, secret: ref.name, dependsOn };
}

async function awaitCluster(
  { client }: MachineRun,
  cluster: Cluster,
  lookups: ClusterLookups,
): Promise<{ outputs: JsonObject; dependsOn?: string }> {
  const wait = (awaited: string): Waiting => new Waiting('WaitingForClusterInfrastructure', `Waiting for ${awaited}`);
  if (!isInfrastructureProvisioned(cluster)) throw wait(`the infrastructure of the Cluster ${cluster.metadata.name}`);
  const ref = lookups.terraformClusterRefOf(cluster);
  const infrastructure = ref && lookups.terraformClusters.get(ref);
  if (!ref || (infrastructure && hasAnnotation(infrastructure, MANAGED_BY_ANNOTATION))) return { outputs: {} };
  if (!infrastructure || isDeleting(infrastructure) || !isConditionTrue(infrastructure.status?.conditions, READY)) {
    throw wait(`the TerraformCluster ${ref.name} to be ready`);
  }
  const child = lookups.children.get(childRefOf(infrastructure));
  if (!child) throw wait(`the Terraform ${childRefOf(infrastructure).name}`);
  const { confirmed, adoptCommand } = await lookups.ownershipOf(child);
  if (!confirmed) {
    const problem =
      'The cluster has come from another management cluster, which may still run it, so no machine is built';
    const message = `${problem}: once this is the only one, run ${adoptCommand}`;
    throw new Waiting('OwnershipUnconfirmed', message, { severity: 'Warning' });
  }
  const secret = await client.find(Secret, outputsRefOf(infrastructure));
  if (child.status?.availableOutputs && !secret) throw wait(`the Secret ${outputsRefOf(infrastructure).name}`);
  return { outputs: outputsIn(secret), dependsOn: child.metadata.name };
}

async function awaitBootstrapData({ client }: MachineRun, machine: Machine): Promise<string> {
  const name = machine.spec.bootstrap.dataSecretName;
  const secret = name === undefined ? undefined : await client.find(Secret, beside(machine, name));
  if (!secret) {
    const awaited =
      name === undefined ? `the bootstrap data of the Machine ${machine.metadata.name}` : `the Secret ${name}`;
    throw new Waiting('WaitingForBootstrapData', `Waiting for ${awaited}`);
  }
  const data = secretBytes(secret, 'value');
  if (data && isUtf8(data)) return data.toString();
  const problem = data ? 'is not text, which a variable must be: turn off its compression' : 'is missing: add it';
  throw new Stalled('BootstrapDataInvalid', `The key "value" of the Secret ${secret.metadata.name} ${problem}`);
}

function report({ object }: MachineRun, child: Terraform, outputs: JsonObject): void {
  const providerID = requiredOutput(outputs, OUTPUTS.providerId, ADVICE);
  const addresses = optionalOutput(outputs, OUTPUTS.addresses, ADVICE);
  object.spec.providerID ??= providerID;
  const revision = builtRevisionOf(child);
  Object.assign((object.status ??= {}), { addresses, revision, initialization: { provisioned: true } });
}

/** A check that fails says nothing about the machine, so the last verdict stands. */
function requirePresent({ conditions }: MachineRun, child: Terraform): void {
  const check = findCondition(child.status?.conditions, READY);
  const isSeen = check?.status === 'True' || check?.reason === REASON.driftDetected;
  const verdict = [check, conditions.get(READY)].find((each) => each?.reason === REASON.machineVanished);
  if (verdict && !isSeen) throw new Waiting(REASON.machineVanished, verdict.message ?? '', { severity: 'Warning' });
}
