import type { KubeObject } from '@pentad/shared-runtime';
import { isControlPlaneMachine } from '@pentad/shared-runtime/cluster-api';
import type { MachineSpec } from '../api/machine-spec.ts';
import { parentOf, sameText } from '../arm/id.ts';
import type { Layout } from '../cluster/layout.ts';
import type { ResourceType, Wanted } from '../engine/resource.ts';
import { isOfCluster, type Owner } from '../engine/tags.ts';
import {
  hasOutboundPool,
  LoadBalancer,
  outboundPoolName,
  withOutboundPool,
  type BalancerModel,
} from '../resources/load-balancer.ts';
import { NetworkInterface } from '../resources/network-interface.ts';
import { present } from '../resources/site.ts';

/** How a machine's first interface is reached and gets out. */
export interface Routing {
  pools: string[];
  /** Whether it can have the public IP that its spec asks for. */
  publicIp: boolean;
  /** A change to the API server's load balancer that must come first. */
  preparation?: Wanted;
}

interface Member {
  layout: Layout;
  owner: Owner;
  member: KubeObject;
  spec: MachineSpec;
}

/** The load balancer as a machine sees it, which neither owns it nor tags it. */
const ClusterBalancer: ResourceType<BalancerModel> = {
  ...LoadBalancer,
  condition: NetworkInterface.condition,
  tagged: undefined,
  exclusive: false,
  parts: undefined,
};

/** The ID of the load balancer that `routingOf` needs to see, if any. */
export function publicApiBalancerOf({ layout, member }: Pick<Member, 'layout' | 'member'>): string | undefined {
  const [main] = layout.apiBalancers;
  return main && !layout.isPrivate && isControlPlaneMachine(member) ? layout.id(LoadBalancer, main.name) : undefined;
}

/** An interface with a public IP must be in no pool that has an outbound rule. */
export function routingOf({ layout, owner, member, spec }: Member, live: BalancerModel | undefined): Routing {
  const { subnets, nodeOutboundLB, controlPlaneOutboundLB } = layout.spec.networkSpec;
  const publicIp = spec.allocatePublicIP ?? false;
  if (!isControlPlaneMachine(member)) {
    const subnet = subnets.find(({ name }) => sameText(name, spec.networkInterfaces?.[0]?.subnetName));
    return {
      publicIp,
      pools: present(!subnet?.natGateway?.name && !publicIp && nodeOutboundLB).map((each) => layout.pool(each)),
    };
  }
  const pools = layout.apiBalancers.map((each) => layout.pool(each));
  const [[main], [pool = '']] = [layout.apiBalancers, pools];
  if (!main || !live || layout.isPrivate) {
    const outbound = present(layout.isPrivate && !publicIp && controlPlaneOutboundLB);
    return { publicIp, pools: [...pools, ...outbound.map((each) => layout.pool(each))] };
  }
  const { name } = main.backendPool;
  const isSplit = hasOutboundPool(live, name);
  if (!publicIp) return { publicIp, pools: isSplit ? [...pools, outboundPoolName(pool)] : pools };

  const id = parentOf(pool);
  const update = (model: BalancerModel): BalancerModel | undefined => withOutboundPool(model, id, name);
  if (isSplit || (isOfCluster(live.tags, owner) && update(live))) {
    return { publicIp, pools, preparation: { type: ClusterBalancer, id, needs: [], update } };
  }
  // The other machines would lose their way out if the rule moved, so this one does without its address.
  return {
    pools,
    publicIp: !live.outboundRules?.some(({ backendAddressPool }) => sameText(backendAddressPool?.id, pool)),
  };
}
