import { listMap } from '@pentad/shared-runtime';
import * as z from 'zod';
import {
  count,
  dictionary,
  objectReference,
  optional,
  progressFields,
  quantity,
  required,
  text,
  toggle,
} from './fields.ts';
import { bastionSchema, bastionTemplateSchema, networkSchema } from './network-spec.ts';

const RATE_LIMITS = [
  'defaultRateLimit',
  'routeRateLimit',
  'subnetsRateLimit',
  'interfaceRateLimit',
  'routeTableRateLimit',
  'loadBalancerRateLimit',
  'publicIPAddressRateLimit',
  'securityGroupRateLimit',
  'virtualMachineRateLimit',
  'storageAccountRateLimit',
  'diskRateLimit',
  'snapshotRateLimit',
  'virtualMachineScaleSetRateLimit',
  'virtualMachineSizesRateLimit',
  'availabilitySetRateLimit',
] as const;

const rateLimit = z.object({
  cloudProviderRateLimit: toggle('Turns the limit on.'),
  cloudProviderRateLimitQPS: quantity('Reads per second.'),
  cloudProviderRateLimitBucket: count('Reads in a burst.'),
  cloudProviderRateLimitQPSWrite: quantity('Writes per second.'),
  cloudProviderRateLimitBucketWrite: count('Writes in a burst.'),
});

const overrides = z.object({
  rateLimits: optional(
    z.array(z.object({ name: z.enum(RATE_LIMITS).describe('What is limited.'), config: optional(rateLimit, 'How.') })),
    "Limits on the cloud provider's calls.",
  ),
  backOffs: optional(
    z.object({
      cloudProviderBackoff: toggle('Turns retries on.'),
      cloudProviderBackoffRetries: count('How often a call is retried.'),
      cloudProviderBackoffDuration: count('The first wait, in seconds.'),
      cloudProviderBackoffExponent: quantity('How much each wait grows.'),
      cloudProviderBackoffJitter: quantity('How much each wait varies.'),
    }),
    'How the cloud provider retries.',
  ),
});

const failureDomains = z.record(
  z.string(),
  z.object({
    controlPlane: toggle('Whether control plane machines may go there.'),
    attributes: dictionary('Free-form facts about it.'),
  }),
);

const identityRef = objectReference('AzureClusterIdentity', "Its namespace. The cluster's by default.");

const common = {
  location: required('The region, such as westeurope.'),
  subscriptionID: text("The subscription. The controller's AZURE_SUBSCRIPTION_ID by default."),
  azureEnvironment: text(
    "AzurePublicCloud (the default), AzureChinaCloud, AzureUSGovernmentCloud, or the name in the controller's cloud file.",
  ),
  identityRef: optional(identityRef, 'The AzureClusterIdentity to act as.'),
  additionalTags: dictionary('Tags for everything that is made for the cluster.'),
  extendedLocation: optional(
    z.object({ name: required('The name of the edge zone.'), type: z.enum(['EdgeZone']).describe('EdgeZone.') }),
    'An edge zone to build in. Needs the feature gate EdgeZone.',
  ),
  failureDomains: optional(failureDomains, 'Zones to keep the control plane out of, with controlPlane: false.'),
  cloudProviderConfigOverrides: optional(overrides, 'Settings to add to azure.json.'),
  deleteWholeResourceGroup: toggle(
    'Deletes a group that was made for the cluster with all that is in it, such as the disks of volumes.',
  ),
  networkSpec: optional(networkSchema, 'The network.'),
};

export const clusterSchema = z.object({
  ...common,
  resourceGroup: text('The resource group. One that exists without our tag is never changed or deleted.'),
  bastionSpec: optional(z.object({ azureBastion: optional(bastionSchema, 'An Azure Bastion.') }), 'A bastion host.'),
  controlPlaneEnabled: optional(
    z.boolean().meta({ default: true }),
    'False when the control plane runs elsewhere, and someone else sets the endpoint.',
  ),
  controlPlaneEndpoint: optional(
    z.object({ host: optional(z.string().max(512), 'The host name.'), port: count('The port.') }),
    'Where the API server is reached. Filled in if it is empty.',
  ),
});
export type ClusterSpec = z.output<typeof clusterSchema>;

export const clusterStatusSchema = z.object({
  ...progressFields,
  failureDomains: optional(failureDomains, "The region's availability zones."),
});

/** As Cluster API's contract v1beta2 has them. */
export const listedStatusSchema = clusterStatusSchema.extend({
  failureDomains: optional(
    listMap(failureDomains.valueType.extend({ name: required('The name of the zone.') }), 'name'),
    "The region's availability zones.",
  ),
});

export const clusterTemplateSchema = z.object({
  ...common,
  bastionSpec: optional(
    z.object({ azureBastion: optional(bastionTemplateSchema, 'An Azure Bastion.') }),
    'A bastion host.',
  ),
});
