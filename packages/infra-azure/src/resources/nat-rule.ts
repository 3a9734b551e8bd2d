import type { InboundNatRule } from '@azure/arm-network';
import { $delete, createOrUpdate, get, list } from '@azure/arm-network/api/inboundNatRules';
import type { Arm } from '../arm/arm.ts';
import { addressOf, parentOf } from '../arm/id.ts';
import { listAll } from '../arm/pages.ts';
import { childCallsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { partId } from './load-balancer.ts';

export const NatRule: ResourceType<InboundNatRule> = {
  armType: 'Microsoft.Network/loadBalancers/inboundNatRules',
  noun: 'SSH NAT rule',
  serviceName: 'inboundnatrules',
  condition: 'InboundNATRulesReady',
  lane: parentOf,
  ...childCallsOf<'network', InboundNatRule>('network', { get, createOrUpdate, $delete }),
};

const SSH_PORT = 22;
const FRONT_PORTS = [SSH_PORT, ...Array.from({ length: 19 }, (_, index) => 2201 + index)];

export interface SshRulePlan {
  id: string;
  frontend: string;
  arm: Arm;
  /** Whether a rule of this name that is not on record is the machine's. */
  ownsUnrecorded: boolean;
}

export function sshRule(plan: SshRulePlan): Wanted<InboundNatRule> {
  const { id, frontend, arm } = plan;
  const { group, parent } = addressOf(id);
  return {
    type: NatRule,
    id,
    needs: [],
    owns: (live) => plan.ownsUnrecorded && live.backendPort === SSH_PORT,
    // This runs while it holds the load balancer's lane, so no other machine can pick the same port.
    async create() {
      const taken = await listAll(list(arm.network, group, parent), (rule) => [rule.frontendPort]);
      const frontendPort = FRONT_PORTS.find((port) => !taken.includes(port));
      if (!frontendPort) throw new Error('Ports 22 and 2201 to 2219 are all taken: free one, or set disableSSH');
      return {
        protocol: 'Tcp',
        frontendPort,
        backendPort: SSH_PORT,
        frontendIPConfiguration: { id: partId(parentOf(id), 'frontendIPConfigurations', frontend) },
        enableFloatingIP: false,
        idleTimeoutInMinutes: 4,
      };
    },
  };
}
