import type { MachineAddress } from '@pentad/shared-runtime/cluster-api';
import { addressOf } from '../arm/id.ts';
import type { LiveResources } from '../engine/live-resources.ts';
import { NetworkInterface } from '../resources/network-interface.ts';
import { PublicIp } from '../resources/public-ip.ts';
import type { VmModel } from '../resources/virtual-machine.ts';

/** Cluster API 1.11 cannot store a Machine with more. */
const MAX_LISTED = 128;

/** Past the limit, the last of the interfaces' secondary addresses are left out. */
export async function addressesOf(live: LiveResources, id: string, vm: VmModel): Promise<MachineAddress[]> {
  const addresses: MachineAddress[] = [{ type: 'InternalDNS', address: addressOf(id).name }];
  const secondary: MachineAddress[] = [];
  for (const { id: nicId } of vm.networkProfile?.networkInterfaces ?? []) {
    const nic = nicId ? await live.read(NetworkInterface, nicId) : undefined;
    for (const { primary, privateIPAddressVersion, privateIPAddress, publicIPAddress } of nic?.ipConfigurations ?? []) {
      if (privateIPAddress) {
        const internal: MachineAddress = { type: 'InternalIP', address: privateIPAddress };
        addresses.push(internal);
        if (!primary && privateIPAddressVersion !== 'IPv6') secondary.push(internal);
      }
      const address = publicIPAddress?.id && (await publicAddress(live, publicIPAddress.id));
      if (address) addresses.push({ type: 'ExternalIP', address });
    }
  }
  const omitted = new Set(secondary.reverse().slice(0, Math.max(0, addresses.length - MAX_LISTED)));
  return addresses.filter((each) => !omitted.has(each));
}

async function publicAddress(live: LiveResources, id: string): Promise<string | undefined> {
  const known = await live.read(PublicIp, id);
  if (known?.ipAddress) return known.ipAddress;
  // What we remember of a new one is what we sent, which had no address yet.
  live.forget(id);
  return (await live.read(PublicIp, id))?.ipAddress;
}
