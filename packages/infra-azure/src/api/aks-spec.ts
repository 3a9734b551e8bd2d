import * as z from 'zod';
import { clusterSchema } from './cluster-spec.ts';
import { dictionary, objectReference, optional, progressFields, required, text, texts, toggle } from './fields.ts';
import { networkSchema } from './network-spec.ts';

const subnetFields = networkSchema.shape.subnets.unwrap().element.shape;
const enabled = z.boolean().describe('Whether it is on.');
const number = (description: string): z.ZodOptional<z.ZodInt> => optional(z.int(), description);

const setting = (
  fallback: string,
  description: string,
  schema: z.ZodType<string> = z.string(),
): z.ZodOptional<z.ZodType<string>> => optional(schema.meta({ default: fallback }), description);
const digits = (unit = ''): z.ZodString => z.string().regex(new RegExp(`^(\\d+)${unit}$`));
const yesOrNo = z.enum(['true', 'false']);

const autoscalerProfile = z.object({
  balanceSimilarNodeGroups: setting('false', 'Keeps similar pools the same size.', yesOrNo),
  expander: setting(
    'random',
    'How the pool to grow is chosen.',
    z.enum(['least-waste', 'most-pods', 'priority', 'random']),
  ),
  maxEmptyBulkDelete: setting('10', 'How many empty Nodes may go at once.'),
  maxGracefulTerminationSec: setting('600', 'How long a Pod gets to end, in seconds.', digits()),
  maxNodeProvisionTime: setting('15m', 'How long a new Node is waited for.', digits('m')),
  maxTotalUnreadyPercentage: setting('45', 'Above this share of unready Nodes, it stops.', digits().min(1).max(3)),
  newPodScaleUpDelay: setting('0s', 'Younger Pods cause no growth.'),
  okTotalUnreadyCount: setting('3', 'So many Nodes may be unready, whatever their share.', digits()),
  scaleDownDelayAfterAdd: setting('10m', 'The pause after growing.', digits('m')),
  scaleDownDelayAfterDelete: setting('10s', 'The pause after deleting a Node.', digits('s')),
  scaleDownDelayAfterFailure: setting('3m', 'The pause after failing to shrink.', digits('m')),
  scaleDownUnneededTime: setting('10m', 'How long a Node is unneeded before it goes.', digits('m')),
  scaleDownUnreadyTime: setting('20m', 'The same for an unready Node.', digits('m')),
  scaleDownUtilizationThreshold: setting('0.5', 'Below this use, a Node may go.'),
  scanInterval: setting('10s', 'How often it looks.', digits('s')),
  skipNodesWithLocalStorage: setting('false', 'Keeps Nodes whose Pods have local storage.', yesOrNo),
  skipNodesWithSystemPods: setting('true', 'Keeps Nodes that run Pods of kube-system.', yesOrNo),
});

const extension = z.object({
  name: required('The name in Azure.'),
  extensionType: required('Such as microsoft.flux.'),
  aksAssignedIdentityType: optional(
    z.enum(['SystemAssigned', 'UserAssigned']),
    'The kind of identity that AKS gives it.',
  ),
  identity: optional(z.enum(['SystemAssigned']), 'Gives the extension an identity of its own.'),
  autoUpgradeMinorVersion: optional(z.boolean().meta({ default: true }), 'Lets Azure upgrade it.'),
  version: text('A fixed version. It needs autoUpgradeMinorVersion: false.'),
  releaseTrain: text('Such as Stable.'),
  configurationSettings: dictionary('Its settings.'),
  plan: optional(
    z.object({
      name: text('The name of the plan.'),
      product: text('The product.'),
      promotionCode: text('A promotion code.'),
      publisher: text('Who publishes it.'),
      version: text('The version of the product.'),
    }),
    'The purchase plan of one from the marketplace.',
  ),
  scope: optional(
    z.object({
      scopeType: z.enum(['Cluster', 'Namespace']).describe('What it covers.'),
      releaseNamespace: text('Where it is installed, for Cluster.'),
      targetNamespace: text('Where it is installed, for Namespace.'),
    }),
    'Where it works.',
  ),
});
export type AksExtensionSpec = z.output<typeof extension>;

const securityProfile = z.object({
  azureKeyVaultKms: optional(
    z.object({
      enabled,
      keyID: required('The address of the key.'),
      keyVaultNetworkAccess: setting('Public', 'Public or Private.'),
      keyVaultResourceID: text('The resource ID of a Private vault.'),
    }),
    'Encrypts Secrets with a key of yours.',
  ),
  defender: optional(
    z.object({
      logAnalyticsWorkspaceResourceID: required('The workspace that it reports to.'),
      securityMonitoring: z.object({ enabled }).describe('Threat detection.'),
    }),
    'Microsoft Defender.',
  ),
  imageCleaner: optional(
    z.object({ enabled, intervalHours: optional(z.int().min(24).max(2160), 'How often it runs.') }),
    'Removes unused images from Nodes.',
  ),
  workloadIdentity: optional(z.object({ enabled }), 'Lets Pods sign in to Azure. It needs the OIDC issuer.'),
});

const virtualNetwork = z.object({
  name: text("The name in Azure. The control plane's by default."),
  resourceGroup: text("Its resource group. The cluster's by default."),
  cidrBlock: setting('10.0.0.0/8', 'Its address range.'),
  subnet: optional(
    z.object({
      name: text("The name in Azure. The control plane's by default."),
      cidrBlock: setting('10.240.0.0/16', 'Its address range.'),
      serviceEndpoints: subnetFields.serviceEndpoints,
      privateEndpoints: subnetFields.privateEndpoints,
    }),
    'The subnet of the Nodes.',
  ),
});

const fleetsMember = z.object({
  managerName: required('The name of the fleet.'),
  managerResourceGroup: required('Its resource group.'),
  group: setting('default', 'The update group.'),
});

const { location, subscriptionID, azureEnvironment, additionalTags, controlPlaneEndpoint } = clusterSchema.shape;
export const endpointField = controlPlaneEndpoint;

export const controlPlaneTemplateSchema = z.object({
  location,
  subscriptionID,
  azureEnvironment,
  additionalTags,
  identityRef: objectReference('AzureClusterIdentity', "Its namespace. The cluster's by default.").describe(
    'The AzureClusterIdentity to act as.',
  ),
  version: z.string().min(2).describe('The version of Kubernetes, such as v1.34.3. It never falls.'),
  resourceGroupName: text("The resource group. The Cluster's name by default."),
  deleteWholeResourceGroup: toggle(
    'Deletes the group of the Nodes, and a group that was made for the cluster, with all that is in them, such as the disks of volumes.',
  ),
  virtualNetwork: optional(virtualNetwork, 'The network. One that exists without our tag is used as it is.'),
  sku: optional(
    z.object({
      tier: z
        .enum(['Free', 'Paid', 'Standard'])
        .meta({ default: 'Free' })
        .describe('Paid is the older name of Standard.'),
    }),
    'The price tier.',
  ),
  identity: optional(
    z.object({
      type: optional(z.enum(['SystemAssigned', 'UserAssigned']).meta({ default: 'SystemAssigned' }), 'Its kind.'),
      userAssignedIdentityResourceID: text('Its resource ID, for UserAssigned.'),
    }),
    'The identity of the control plane.',
  ),
  kubeletUserAssignedIdentity: text("The resource ID of the kubelets' identity."),
  networkPlugin: optional(z.enum(['azure', 'kubenet', 'none']).meta({ default: 'azure' }), 'The CNI.'),
  networkPluginMode: optional(z.enum(['overlay']), 'Gives Pods addresses outside the virtual network.'),
  networkPolicy: optional(z.enum(['azure', 'calico', 'cilium']), 'What enforces NetworkPolicies.'),
  networkDataplane: optional(z.enum(['azure', 'cilium']), 'What carries the traffic.'),
  outboundType: optional(
    z.enum(['loadBalancer', 'managedNATGateway', 'userAssignedNATGateway', 'userDefinedRouting']),
    'The way out.',
  ),
  dnsServiceIP: text("The address of cluster DNS, in the Cluster's service range. It ends in .10."),
  loadBalancerSKU: optional(
    z.enum(['Basic', 'Standard']).meta({ default: 'Standard' }),
    'The tier of the load balancer.',
  ),
  loadBalancerProfile: optional(
    z.object({
      managedOutboundIPs: number('How many outbound addresses AKS makes: 1 to 100.'),
      outboundIPs: texts('The resource IDs of your own addresses.'),
      outboundIPPrefixes: texts('The resource IDs of your own prefixes.'),
      allocatedOutboundPorts: number('The ports of each Node: 0 to 64000.'),
      idleTimeoutInMinutes: number('From 4 to 120.'),
    }),
    'The outbound side of the load balancer.',
  ),
  apiServerAccessProfile: optional(
    z.object({
      authorizedIPRanges: texts('The only ranges that may reach it.'),
      enablePrivateCluster: toggle('Gives it a private address.'),
      enablePrivateClusterPublicFQDN: toggle('Gives that address a public name too.'),
      privateDNSZone: text('System, None, or the resource ID of a zone.'),
    }),
    'Who reaches the API server.',
  ),
  aadProfile: optional(
    z.object({
      managed: z.boolean().describe('Whether it is on, with Azure RBAC.'),
      adminGroupObjectIDs: z.array(z.string()).describe('The groups whose members are administrators.'),
    }),
    'Sign-in through Microsoft Entra ID.',
  ),
  disableLocalAccounts: toggle("Allows only Entra ID. The kubeconfig then holds a token of the cluster's identity."),
  oidcIssuerProfile: optional(
    z.object({ enabled: optional(z.boolean().meta({ default: false }), 'Whether it is on.') }),
    'The OIDC issuer.',
  ),
  addonProfiles: optional(
    z.array(z.object({ name: required('Such as azurepolicy.'), enabled, config: dictionary('Its settings.') })),
    'Add-ons.',
  ),
  autoUpgradeProfile: optional(
    z.object({
      upgradeChannel: optional(
        z.enum(['node-image', 'none', 'patch', 'rapid', 'stable']),
        'What AKS upgrades by itself.',
      ),
    }),
    'Automatic upgrades.',
  ),
  autoscalerProfile: optional(autoscalerProfile, "The settings of AKS's autoscaler."),
  httpProxyConfig: optional(
    z.object({
      httpProxy: text('The proxy for HTTP.'),
      httpsProxy: text('The proxy for HTTPS.'),
      noProxy: texts('What is reached directly.'),
      trustedCa: text("The proxy's authority, in base64."),
    }),
    'A proxy for the Nodes.',
  ),
  securityProfile: optional(securityProfile, 'Security features.'),
  fleetsMember: optional(fleetsMember, 'A fleet to join.'),
  extensions: optional(z.array(extension), 'Cluster extensions.'),
  enablePreviewFeatures: optional(z.boolean().meta({ default: false }), 'Uses the preview version of the API.'),
  asoManagedClusterPatches: texts(
    "Merge patches in the form of Azure Service Operator's ManagedCluster, applied last.",
  ),
  machineTemplate: optional(z.object({}), 'Not used. A ClusterClass needs it.'),
});

export const controlPlaneSchema = controlPlaneTemplateSchema.extend({
  controlPlaneEndpoint,
  dnsPrefix: text("Starts the API server's name. The control plane's name by default."),
  nodeResourceGroupName: text('The group in which AKS keeps the Nodes.'),
  sshPublicKey: text(
    'An authorized_keys line, in base64. An empty one becomes a key whose private half is thrown away.',
  ),
  fleetsMember: optional(
    fleetsMember.extend({ name: text("The member's name. The Cluster's by default.") }),
    'A fleet to join.',
  ),
});
export type ControlPlaneSpec = z.output<typeof controlPlaneSchema>;

export const controlPlaneProgress = {
  ready: toggle('Whether the cluster has run, and has a kubeconfig.'),
  initialized: toggle('The same.'),
  initialization: optional(
    z.object({ controlPlaneInitialized: toggle('The same. It is never cleared.') }),
    'What Cluster API waits for.',
  ),
  externalManagedControlPlane: toggle('Tells Cluster API that it has no Machines.'),
  version: text('The version that is running.'),
  conditions: progressFields.conditions,
};

export const controlPlaneStatusSchema = z.object({
  ...controlPlaneProgress,
  longRunningOperationStates: progressFields.longRunningOperationStates,
  autoUpgradeVersion: optional(z.string().min(2), 'The version that automatic upgrades have reached.'),
  oidcIssuerProfile: optional(z.object({ issuerURL: text('Its address.') }), 'The OIDC issuer.'),
});
