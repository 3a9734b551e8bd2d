import type { MachineAddress } from '@pentad/shared-runtime/cluster-api';
import { addressOf } from '../arm/id.ts';
import type { LiveResources } from '../engine/live-resources.ts';
import { NetworkInterface } from '../resources/network-interface.ts';
import { PublicIp } from '../resources/public-ip.ts';
import type { VmModel } from '../resources/virtual-machine.ts';

export async function addressesOf(live: LiveResources, id: string, vm: VmModel): Promise<MachineAddress[]> {
  const addresses: MachineAddress[] = [{ type: 'InternalDNS', address: addressOf(id).name }];
  for (const { id: nicId } of vm.networkProfile?.networkInterfaces ?? []) {
    const nic = nicId ? await live.read(NetworkInterface, nicId) : undefined;
    for (const { privateIPAddress, publicIPAddress } of nic?.ipConfigurations ?? []) {
      if (privateIPAddress) addresses.push({ type: 'InternalIP', address: privateIPAddress });
      const address = publicIPAddress?.id && (await publicAddress(live, publicIPAddress.id));
      if (address) addresses.push({ type: 'ExternalIP', address });
    }
  }
  return addresses;
}

async function publicAddress(live: LiveResources, id: string): Promise<string | undefined> {
  const known = await live.read(PublicIp, id);
  if (known?.ipAddress) return known.ipAddress;
  // What we remember of a new one is what we sent, which had no address yet.
  live.forget(id);
  return (await live.read(PublicIp, id))?.ipAddress;
}
