import type { KubeObject } from '@pentad/shared-runtime';
import { isControlPlaneMachine } from '@pentad/shared-runtime/cluster-api';
import type { MachineSpec } from '../api/machine-spec.ts';
import type { AzureMachine } from '../api/resources.ts';
import { addressOf } from '../arm/id.ts';

const WINDOWS_NAME_LENGTH = 15;

export function isWindows({ osDisk }: Pick<MachineSpec, 'osDisk'>): boolean {
  return osDisk.osType === 'Windows';
}

export function vmNameOf(machine: AzureMachine): string {
  const { providerID } = machine.spec;
  return providerID ? providerID.slice(providerID.lastIndexOf('/') + 1) : derivedVmName(machine);
}

/** The name of the VM that would be made for it. */
export function derivedVmName({ spec, metadata: { name } }: AzureMachine): string {
  if (!isWindows(spec) || name.length <= WINDOWS_NAME_LENGTH) return name;
  return `${name.slice(0, 9).replace(/-$/, '')}-${name.slice(-5)}`;
}

/** The cloud provider gives a Node its group in lower case, and the two must be equal. */
export function providerIdOf(vm: string): string {
  const { subscription, group } = addressOf(vm);
  return `azure:///subscriptions/${subscription}/resourceGroups/${group.toLowerCase()}/providers/${vm.split('/').slice(6).join('/')}`;
}

export function nicNames(vmName: string, { networkInterfaces = [] }: MachineSpec): string[] {
  return networkInterfaces.map((_, index) => `${vmName}-nic${networkInterfaces.length > 1 ? `-${index}` : ''}`);
}

export function diskName(vmName: string, suffix = 'OSDisk'): string {
  return `${vmName}_${suffix}`;
}

export function availabilitySetName(cluster: string, machine: KubeObject): string | undefined {
  const { labels = {} } = machine.metadata;
  const set = labels['cluster.x-k8s.io/deployment-name'] ?? labels['cluster.x-k8s.io/set-name'];
  const members = isControlPlaneMachine(machine) ? 'control-plane' : set;
  return members && `${cluster}_${members}-as`;
}
