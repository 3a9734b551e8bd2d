import {
  annotate,
  beside,
  Failure,
  hasAnnotation,
  READY,
  Secret,
  secretBytes,
  Stalled,
  stringMap,
  Waiting,
  type Run,
} from '@pentad/shared-runtime';
import type { Machine } from '@pentad/shared-runtime/cluster-api';
import { drawRandomDefaults } from '../api/machine-defaults.ts';
import {
  MACHINE_ANNOTATION,
  OLD_TAGS_ANNOTATION,
  OUT_OF_POOLS_ANNOTATION,
  VM_IDENTITIES_READY,
  VM_RUNNING,
  VM_TAGS_ANNOTATION,
} from '../api/names.ts';
import type { AzureCluster, AzureMachine } from '../api/resources.ts';
import { isRefusal } from '../arm/error.ts';
import { sameText } from '../arm/id.ts';
import { readJson, writeJson } from '../engine/annotations.ts';
import type { Pass, Progress } from '../engine/pass.ts';
import { markProvisioned, requireDone, showNotes, showSteps } from '../engine/report.ts';
import type { Wanted } from '../engine/resource.ts';
import { Disk } from '../resources/disk.ts';
import { installedExtension } from '../resources/extension.ts';
import { LoadBalancer } from '../resources/load-balancer.ts';
import { NetworkInterface } from '../resources/network-interface.ts';
import { Subnet } from '../resources/subnet.ts';
import { VirtualMachine, type VmModel } from '../resources/virtual-machine.ts';
import type { Services } from '../services.ts';
import { addressesOf } from './addresses.ts';
import { extensionEdits, recordExtensions } from './extensions.ts';
import { closure, misfit } from '../vm/fit.ts';
import { defaultImage, imageOf } from '../vm/image.ts';
import type { Listings } from './listings.ts';
import { nicNames, providerIdOf, vmNameOf } from '../vm/names.ts';
import {
  checkDiskNames,
  creationPlan,
  defaultSubnet,
  upkeepPlan,
  vmIdOf,
  type MachineScope,
  type Placement,
} from './plan.ts';
import { publicApiBalancerOf, routingOf } from './pools.ts';
import { userIdentities } from '../vm/model.ts';

type MachineRun = Run<AzureMachine>;

export interface Building {
  services: Services;
  listings: Listings;
  run: MachineRun;
  pass: Pass;
  scope: MachineScope;
  machine: Machine;
  azureCluster: AzureCluster;
}

export const VM_CONDITIONS = [READY, VM_RUNNING];
const OTHER_SIZE = 'replace the Machine with one of another vmSize';

/** Takes the machine's resources as far as they can go. Throws a wait unless they are all there. */
export async function buildMachine(building: Building): Promise<void> {
  const { run, pass, scope } = building;
  const { object } = run;
  const hadRun = Boolean(object.spec.providerID);
  const plan = hadRun ? await planUpkeep(building) : await planCreation(building);
  const wanted = scope.site.tags;
  const applied =
    readJson(object, VM_TAGS_ANNOTATION, stringMap()) ?? readJson(object, OLD_TAGS_ANNOTATION, stringMap()) ?? wanted;
  writeJson(object, VM_TAGS_ANNOTATION, applied);
  recordExtensions(object, { applied: false });

  const progress = await pass.build(plan, { wanted, applied });
  showSteps(run, progress, 'build');
  const vmState = [...progress].find(([{ type }]) => type === VirtualMachine)?.[1];
  await showVm(building, vmState?.is);
  const outOfPools = hasAnnotation(object, OUT_OF_POOLS_ANNOTATION);
  if (!hadRun && wasTurnedDown(progress) && !scope.vm()) annotate(object, OUT_OF_POOLS_ANNOTATION, 'true');
  requireDone(run, progress, 'build');
  if (outOfPools && !hadRun) throw new Waiting('Creating', 'Joining the load balancers', { retryAfterMs: 0 });

  const dropped = extensionEdits(object).dropped.map((name) => installedExtension(vmIdOf(scope), name));
  requireDone(run, await pass.remove(dropped), 'remove');

  recordExtensions(object, { applied: true });
  annotate(object, OUT_OF_POOLS_ANNOTATION, undefined);
  writeJson(object, VM_TAGS_ANNOTATION, wanted);
  pass.live.dropAll();
  markProvisioned(object);
  run.ownership.adopted();
  showNotes(run, pass.notes);
}

/** An interface in a pool with no VM behind it would swallow its share of the traffic. */
function wasTurnedDown(progress: Progress): boolean {
  return [...progress].some(
    ([{ type }, state]) => type === VirtualMachine && state.is === 'failed' && isRefusal(state.error),
  );
}

/** Marks the machine as beyond repair, for its owner to replace. */
function failure({ object }: MachineRun, failureReason: string, failureMessage: string): Stalled {
  object.status = { ...object.status, failureReason, failureMessage };
  return new Stalled(failureReason, failureMessage, { conditions: VM_CONDITIONS });
}

async function planCreation(building: Building): Promise<Wanted[]> {
  const { services, run, pass, scope, machine, azureCluster } = building;
  const { spec } = run.object;
  const { location } = scope.site;
  const region = await services.region(scope.arm, location);
  const size = region.sizes.get(spec.vmSize.toLowerCase());
  if (!size)
    throw failure(run, 'InvalidConfiguration', `There is no VM size ${spec.vmSize} in ${location}: ${OTHER_SIZE}`);
  const zone = machine.spec.failureDomain || spec.failureDomain || undefined;
  const closed = closure(size, location, zone);
  if (closed) {
    const message = `The size ${size.name} ${closed}: use another size or failure domain`;
    throw new Stalled('SizeNotAvailable', message, { conditions: VM_CONDITIONS });
  }
  const lack = misfit(spec, size, zone);
  if (lack) throw failure(run, 'CreateError', `The size ${size.name} ${lack}: ${OTHER_SIZE}`);
  const image = imageOf(spec.image ?? defaultImage(run.object, machine.spec.version));
  const [primary] = spec.networkInterfaces ?? [];
  if (primary) primary.subnetName ||= defaultSubnet(scope);
  checkDiskNames(scope);
  await requireSubnets(pass, scope);
  await drawRandomDefaults(spec);
  await refuseOthersVm(building);

  const clusterZones = Object.keys(azureCluster.status?.failureDomains ?? {}).sort();
  const order = { region, size, image, zone, clusterZones, bootstrapData: () => bootstrapData(run, machine) };
  return creationPlan(scope, order, await placementOf(building));
}

/** An interface that was taken out of its pools goes back as soon as Azure has a VM for it, however slowly that boots. */
async function placementOf({ run: { object }, pass, scope }: Building): Promise<Placement> {
  const isOut = hasAnnotation(object, OUT_OF_POOLS_ANNOTATION);
  const hasVm = isOut && (await pass.live.read(VirtualMachine, vmIdOf(scope))) !== undefined;
  const balancer = isOut || !object.spec.providerID ? publicApiBalancerOf(scope) : undefined;
  const live = balancer ? await pass.live.read(LoadBalancer, balancer) : undefined;
  const routing = routingOf({ ...scope, owner: scope.site.owner, spec: object.spec }, live);
  return { routing, poolChange: !isOut ? 'leave' : hasVm ? 'restore' : 'withdraw' };
}

/** A subnet that the AzureCluster does not list will do, if the network has it. */
async function requireSubnets(pass: Pass, { azureMachine, layout }: MachineScope): Promise<void> {
  const { vnet, subnets } = layout.spec.networkSpec;
  const listed = subnets.map(({ name }) => name);
  for (const { subnetName } of azureMachine.spec.networkInterfaces ?? []) {
    if (!subnetName || listed.some((name) => sameText(name, subnetName))) continue;
    if (await pass.live.read(Subnet, layout.subnet(subnetName))) continue;
    const message =
      `The virtual network ${vnet.name} has no subnet ${subnetName}: ` +
      `add it to the AzureCluster, or replace the Machine with one in ${listed.join(' or ')}`;
    throw new Failure('SubnetUnknown', message, { conditions: VM_CONDITIONS });
  }
}

async function refuseOthersVm({ run, pass, scope }: Building): Promise<void> {
  const id = vmIdOf(scope);
  const wanted = { type: VirtualMachine, id, needs: [] };
  if (pass.live.operations.find(wanted)) return;
  const vm = await pass.live.read(VirtualMachine, id);
  const ownership = vm && pass.ownership(wanted, vm);
  if (ownership === 'foreign') throw pass.refusal(wanted);
  // A VM that has lost its tags since we or the Go provider saw it still serves its Machine.
  const wasSeen = run.object.spec.providerID && (run.ownership.inherited || scope.site.ledger.has(id));
  if (ownership !== 'unmanaged' || wasSeen) return;
  const message = `The VM ${id} exists and is not this cluster's: give the machine another name`;
  throw new Stalled('NameTaken', message, { conditions: VM_CONDITIONS });
}

async function bootstrapData({ client }: MachineRun, machine: Machine): Promise<Buffer> {
  const name = machine.spec.bootstrap.dataSecretName ?? '';
  const secret = await client.find(Secret, beside(machine, name));
  const data = secret && secretBytes(secret, 'value');
  if (data) return data;
  const fault = secret ? 'has no key value' : 'does not exist';
  throw new Error(`The bootstrap Secret ${name} ${fault}: fix it, or correct the Machine's bootstrap.dataSecretName`);
}

async function planUpkeep(building: Building): Promise<Wanted[]> {
  const { services, listings, run, pass, scope } = building;
  const { object } = run;
  const { arm, layout } = scope;
  const id = vmIdOf(scope);
  const nics = nicNames(vmNameOf(object), object.spec).map((name) => layout.id(NetworkInterface, name));
  if (object.status?.ready) await listings.recall(pass.live, { arm, group: layout.spec.resourceGroup }, [id, ...nics]);
  if (!(await pass.live.read(VirtualMachine, id))) {
    object.status = { ...object.status, ready: false, vmState: 'Deleted' };
    throw failure(run, 'UpdateError', `The VM ${id} was deleted outside Cluster API: delete the Machine to replace it`);
  }
  await refuseOthersVm(building);
  const needsSize = object.spec.disableVMBootstrapExtension === false;
  const region = needsSize ? await services.region(arm, scope.site.location) : undefined;
  const arm64 = region?.sizes.get(object.spec.vmSize.toLowerCase())?.arm64 ?? false;
  return upkeepPlan(scope, { arm64, ...(await placementOf(building)) });
}

async function showVm({ run, pass, scope }: Building, progress: string | undefined): Promise<void> {
  const { object, conditions } = run;
  const id = vmIdOf(scope);
  const status = (object.status ??= {});
  // A repaired extension takes its VM out of the state Failed.
  if (progress === 'done' && sameText(scope.vm()?.provisioningState, 'Failed')) pass.live.forget(id);
  // An operation that failed leaves a VM behind, or none.
  const isUnknown = progress === 'failed' || (progress === 'done' && !scope.vm());
  const vm = isUnknown ? await pass.live.read(VirtualMachine, id).catch(() => undefined) : scope.vm();
  if (vm) status.vmState = vm.provisioningState;
  else if (progress === 'running') status.vmState ??= 'Creating';
  if (!vm || progress !== 'done') return;
  status.failureDomain = vm.zones?.[0];
  status.addresses = await addressesOf(pass.live, id, vm);
  object.spec.providerID ||= providerIdOf(id);
  annotate(object, MACHINE_ANNOTATION, 'true');
  conditions.setTrue(Disk.condition);
  checkIdentities(run, vm);
}

function checkIdentities(run: MachineRun, vm: VmModel): void {
  const wanted = userIdentities(run.object.spec);
  if (wanted.length === 0) return;
  const attached = Object.keys(vm.identity?.userAssignedIdentities ?? {});
  const missing = wanted.find((id) => !attached.some((other) => sameText(other, id)));
  if (!missing) {
    run.conditions.setTrue(VM_IDENTITIES_READY);
    return;
  }
  const message = `The VM has lost its identity ${missing}: delete the Machine to replace it`;
  const reason = 'UserAssignedIdentityMissing';
  run.conditions.set({ type: VM_IDENTITIES_READY, status: 'False', reason, message, severity: 'Warning' });
  throw failure(run, 'UnsupportedChange', message);
}
