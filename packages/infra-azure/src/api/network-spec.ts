import { int32, listMap } from '@pentad/shared-runtime';
import * as z from 'zod';
import { count, dictionary, nonEmpty, optional, required, text, texts, toggle } from './fields.ts';

const name = text('The name in Azure.');
const id = text('The resource ID in Azure.');

const publicIp = z.object({
  name,
  dnsName: text('The full DNS name. Its first part becomes the DNS label of the address.'),
  ipTags: optional(
    z.array(z.object({ type: required('The kind of tag, such as FirstPartyUsage.'), tag: required('Its value.') })),
    'IP tags of the address.',
  ),
});
export type PublicIpSpec = z.output<typeof publicIp>;

const securityRule = z.object({
  name: required('Unique within the security group.'),
  description: required('What the rule is for.'),
  protocol: z.enum(['Tcp', 'Udp', 'Icmp', '*']).describe('The protocol that it matches.'),
  direction: optional(z.enum(['Inbound', 'Outbound']), 'Inbound by default.'),
  action: optional(z.enum(['Allow', 'Deny']).meta({ default: 'Allow' }), 'What happens to matching traffic.'),
  priority: count('From 100 to 4096. The lowest is tried first.'),
  source: text('A CIDR, an address, a service tag or *.'),
  sources: texts('Several CIDRs or addresses, instead of source.'),
  sourcePorts: text('A port, a range or *.'),
  destination: text('A CIDR, an address, a service tag or *.'),
  destinationPorts: text('A port, a range or *.'),
});
export type SecurityRuleSpec = z.output<typeof securityRule>;

const privateEndpoint = z.object({
  name: required('The name in Azure.'),
  location: text("The region. The cluster's by default."),
  customNetworkInterfaceName: text('The name of its network interface.'),
  privateIPAddresses: texts('Fixed addresses in the subnet.'),
  applicationSecurityGroups: texts('Resource IDs of application security groups to join.'),
  manualApproval: toggle("Whether the service's owner must approve the connections."),
  privateLinkServiceConnections: optional(
    z.array(
      z.object({
        name,
        privateLinkServiceID: text('The resource ID of the service.'),
        groupIDs: texts('The parts of the service to connect to.'),
        requestMessage: optional(z.string().max(140), "A note for the service's owner."),
      }),
    ),
    'The services that it leads to. At least one.',
  ),
});
export type PrivateEndpointSpec = z.output<typeof privateEndpoint>;

const subnet = z.object({
  name: required('The name in Azure.'),
  id: text('The resource ID, filled in once the subnet exists. A subnet that has one gets no default NAT gateway.'),
  role: z.enum(['node', 'control-plane', 'bastion', 'cluster']).describe('What lives in it. cluster is both roles.'),
  cidrBlocks: texts('Its address ranges. Read from Azure if the subnet exists.'),
  securityGroup: optional(
    z.object({
      id,
      name,
      securityRules: optional(listMap(securityRule, 'name'), 'Our rules. Rules that others add are kept.'),
      tags: dictionary('More tags for a new security group.'),
    }),
    'Its network security group.',
  ),
  routeTable: optional(z.object({ id, name }), 'Its route table, which is created empty.'),
  natGateway: optional(
    z.object({ id, name, ip: optional(publicIp, 'Its public address.'), zones: texts('Its availability zone.') }),
    'Its way out to the internet.',
  ),
  serviceEndpoints: optional(
    listMap(
      z.object({
        service: required('Such as Microsoft.Storage.'),
        locations: z.array(z.string()).describe('The regions of the service, or *.'),
      }),
      'service',
    ),
    'Azure services that it reaches directly.',
  ),
  privateEndpoints: optional(listMap(privateEndpoint, 'name'), 'Private endpoints in it.'),
});
export type SubnetSpec = z.output<typeof subnet>;

const peeringProperties = z.object({
  allowForwardedTraffic: toggle('Accept traffic that the other network forwards.'),
  allowGatewayTransit: toggle("Let the other network use this one's gateway."),
  allowVirtualNetworkAccess: toggle('Let the two networks reach each other.'),
  useRemoteGateways: toggle("Use the other network's gateway."),
});
export type PeeringProperties = z.output<typeof peeringProperties>;

const vnet = z.object({
  name,
  id: text('The resource ID, filled in once the network exists.'),
  resourceGroup: text("Its resource group. The cluster's by default."),
  cidrBlocks: texts('Its address ranges. Read from Azure if the network is not ours.'),
  tags: dictionary('More tags for a new network. Afterwards, its tags as Azure reports them.'),
  peerings: optional(
    z.array(
      z.object({
        remoteVnetName: required('The name of the other network.'),
        resourceGroup: text("Its resource group. The cluster's by default."),
        forwardPeeringProperties: optional(peeringProperties, "For the side in the cluster's network."),
        reversePeeringProperties: optional(peeringProperties, 'For the side in the other network.'),
      }),
    ),
    'Networks to peer with, in both directions.',
  ),
});

const natAddresses = z.array(
  z.object({
    allocationMethod: z.enum(['Static', 'Dynamic']).describe('Whether the address is given.'),
    subnet: required("The name of one of the cluster's subnets."),
    privateIPAddress: text('The address, for Static.'),
  }),
);

const privateLink = z.object({
  name: text('The name in Azure.'),
  natIPConfigurations: optional(natAddresses, 'The addresses that its traffic comes from: 1 to 8, in one subnet.'),
  natIpConfigurations: optional(natAddresses, 'Another spelling of natIPConfigurations.'),
  lbFrontendIPConfigNames: texts('The frontends that it leads to.'),
  allowedSubscriptions: texts('The subscriptions that may ask to connect.'),
  autoApprovedSubscriptions: texts('The subscriptions whose connections need no approval.'),
  enableProxyProtocol: toggle('Sends the TCP proxy header.'),
});
export type PrivateLinkSpec = z.output<typeof privateLink>;

export function natAddressesOf(link: PrivateLinkSpec): z.output<typeof natAddresses> {
  return link.natIPConfigurations ?? link.natIpConfigurations ?? [];
}

const loadBalancer = z.object({
  id,
  name,
  type: text('Public or Internal.'),
  sku: text('Standard.'),
  idleTimeoutInMinutes: count('From 4 to 30.'),
  availabilityZones: optional(
    z
      .array(z.string().regex(/^[1-3]$/))
      .max(3)
      .meta({ 'x-kubernetes-list-type': 'set' }),
    'The zones of its frontends.',
  ),
  backendPool: optional(z.object({ name }), 'The pool that machines join.'),
  privateLinks: optional(z.array(privateLink), 'Private link services in front of an Internal apiServerLB.'),
  frontendIPsCount: count('How many addresses an outbound load balancer has, at most 16.'),
  frontendIPs: optional(
    z.array(
      z.object({
        name: nonEmpty('The name of the frontend.'),
        privateIP: text('Its address in the control plane subnet.'),
        publicIP: optional(publicIp, 'Its public address.'),
      }),
    ),
    'Its frontends. Those of an outbound load balancer follow from frontendIPsCount.',
  ),
});
export type LoadBalancerSpec = z.output<typeof loadBalancer>;

const additionalPort = z.object({
  name: required('The name of the load balancing rule.'),
  port: int32().describe('The port, on the load balancer and on the machines.'),
  probe: optional(
    z.enum(['APIServer', 'Tcp']),
    'Which machines get the traffic: those whose API server is ready (the default), or those that accept on this port.',
  ),
});
export type AdditionalPort = z.output<typeof additionalPort>;

export const networkSchema = z.object({
  vnet: optional(vnet, 'The virtual network. One that exists without our tag is used as it is.'),
  subnets: optional(listMap(subnet, 'name'), 'The subnets. One for each role is added if it is missing.'),
  apiServerLB: optional(loadBalancer, 'The load balancer in front of the API servers.'),
  nodeOutboundLB: optional(loadBalancer, 'The way out for workers that have no NAT gateway.'),
  controlPlaneOutboundLB: optional(loadBalancer, 'The way out for the control plane of a private cluster.'),
  additionalAPIServerLBPorts: optional(z.array(additionalPort), 'More ports to forward to the control plane.'),
  privateDNSZone: optional(z.enum(['System', 'None']), 'None gives a private cluster no DNS zone.'),
  privateDNSZoneName: text("The name of a private cluster's DNS zone."),
  privateDNSZoneResourceGroup: text("The resource group of that zone. The cluster's by default."),
  disableSSH: toggle('Removes the default SSH security rule, and gives new control plane machines no SSH NAT rule.'),
});
export type NetworkSpec = z.output<typeof networkSchema>;

export const bastionSchema = z.object({
  name,
  sku: optional(z.enum(['Basic', 'Standard']).meta({ default: 'Basic' }), 'The tier.'),
  enableTunneling: optional(z.boolean().meta({ default: false }), 'Allows native clients. Needs the Standard tier.'),
  publicIP: optional(publicIp, 'Its public address.'),
  subnet: optional(subnet, 'Its subnet, which Azure requires to be called AzureBastionSubnet.'),
});
export type BastionSpec = z.output<typeof bastionSchema>;

// A template's fields carry no CRD defaults that its original lacks.
export const bastionTemplateSchema = bastionSchema.pick({ subnet: true });
