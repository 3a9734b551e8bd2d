import type { NetworkInterface as NicModel, NetworkInterfaceIPConfiguration } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/networkInterfaces';
import { addressOf, sameText } from '../arm/id.ts';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, present, refTo, type Site } from './site.ts';

export const NetworkInterface: ResourceType<NicModel> = {
  armType: 'Microsoft.Network/networkInterfaces',
  noun: 'network interface',
  serviceName: 'interfaces',
  condition: 'NetworkInterfacesReady',
  tagged: true,
  reread: true,
  ...callsOf<'network', NicModel>('network', { get, createOrUpdate, $delete }),
};

/** What to do about the pools of an interface that exists. Normally they are the cloud provider's to manage. */
export type PoolChange = 'leave' | 'withdraw' | 'restore';

export interface NicPlan {
  id: string;
  subnet: string;
  addresses: number;
  ipv6: boolean;
  accelerated: boolean;
  forwarding?: boolean;
  dnsServers?: string[];
  pools: string[];
  poolChange: PoolChange;
  natRule?: string;
  publicIp?: string;
  wantsPublicIp?: boolean;
  /** Beyond its NAT rule and its public IP. */
  needs?: string[];
}

export function networkInterface(site: Site, plan: NicPlan): Wanted<NicModel> {
  const { id, natRule, publicIp, dnsServers, poolChange } = plan;
  const pools = poolChange === 'withdraw' ? [] : plan.pools.map((pool) => ({ id: pool }));
  return {
    type: NetworkInterface,
    id,
    needs: present(natRule, publicIp, ...(plan.needs ?? [])),
    create: () => ({
      ...basics(site, id),
      extendedLocation: site.extendedLocation,
      enableAcceleratedNetworking: plan.accelerated,
      enableIPForwarding: plan.forwarding ?? false,
      dnsSettings: dnsServers?.length ? { dnsServers } : undefined,
      ipConfigurations: configurationsOf(plan, pools),
    }),
    unapplied({ dnsSettings, ipConfigurations = [] }) {
      if (dnsServers?.length && String(dnsSettings?.dnsServers) !== String(dnsServers)) {
        return 'keeps the DNS servers that it was made with: replace the Machine to apply dnsServers';
      }
      const lacksAddress = plan.wantsPublicIp && !ipConfigurations[0]?.publicIPAddress;
      return lacksAddress && "has no public IP, which Azure forbids in a pool that is other machines' way out";
    },
    update(live, { ours }) {
      const [primary, ...others] = live.ipConfigurations ?? [];
      if (!ours || !primary || poolChange === 'leave') return undefined;
      const old = primary.loadBalancerBackendAddressPools ?? [];
      const foreign = old.filter((pool) => !plan.pools.some((own) => sameText(own, pool.id)));
      if (old.length === foreign.length + pools.length) return undefined;
      const changed = { ...primary, loadBalancerBackendAddressPools: [...foreign, ...pools] };
      return { ...live, ipConfigurations: [changed, ...others] };
    },
  };
}

function configurationsOf(plan: NicPlan, pools: { id: string }[]): NetworkInterfaceIPConfiguration[] {
  const common = { subnet: { id: plan.subnet }, privateIPAllocationMethod: 'Dynamic', primary: false };
  const { name } = addressOf(plan.id);
  return [
    {
      ...common,
      name: 'pipConfig',
      primary: true,
      loadBalancerBackendAddressPools: pools,
      loadBalancerInboundNatRules: present(refTo(plan.natRule)),
      publicIPAddress: refTo(plan.publicIp),
    },
    ...Array.from({ length: plan.addresses - 1 }, (_, index) => ({ ...common, name: `${name}-${index + 1}` })),
    ...(plan.ipv6 ? [{ ...common, name: 'ipConfigv6', privateIPAddressVersion: 'IPv6' }] : []),
  ];
}
