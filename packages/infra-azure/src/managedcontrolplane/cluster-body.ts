import type { Cluster } from '@pentad/shared-runtime/cluster-api';
import { cloneJson, type JsonObject } from '@pentad/shared-runtime/data';
import type { AksExtensionSpec, ControlPlaneSpec } from '../api/aks-spec.ts';

const ids = (list: string[] | undefined): { id: string }[] | undefined =>
  list?.length ? list.map((id) => ({ id })) : undefined;
const kebab = (name: string): string => name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** What the spec maps, without the version, the tags and the pools. */
export function clusterBody(spec: ControlPlaneSpec, cluster: Cluster): JsonObject {
  const {
    identity,
    sshPublicKey,
    aadProfile,
    addonProfiles,
    autoscalerProfile,
    kubeletUserAssignedIdentity: kubelet,
  } = spec;
  const own = identity?.userAssignedIdentityResourceID;
  const properties = {
    enableRBAC: true,
    servicePrincipalProfile: { clientId: 'msi' },
    dnsPrefix: spec.dnsPrefix,
    nodeResourceGroup: spec.nodeResourceGroupName,
    identityProfile: kubelet ? { kubeletidentity: { resourceId: kubelet } } : undefined,
    linuxProfile: sshPublicKey
      ? {
          adminUsername: 'azureuser',
          ssh: { publicKeys: [{ keyData: Buffer.from(sshPublicKey, 'base64').toString() }] },
        }
      : undefined,
    networkProfile: networkOf(spec, cluster),
    aadProfile: aadProfile && { ...aadProfile, enableAzureRBAC: aadProfile.managed },
    addonProfiles: addonProfiles && Object.fromEntries(addonProfiles.map(({ name, ...addon }) => [name, addon])),
    autoScalerProfile:
      autoscalerProfile &&
      Object.fromEntries(Object.entries(autoscalerProfile).map(([name, value]) => [kebab(name), value])),
    securityProfile: securityOf(spec),
    apiServerAccessProfile: spec.apiServerAccessProfile,
    httpProxyConfig: spec.httpProxyConfig,
    oidcIssuerProfile: { enabled: spec.oidcIssuerProfile?.enabled ?? false },
    autoUpgradeProfile: spec.autoUpgradeProfile,
    disableLocalAccounts: spec.disableLocalAccounts,
  };
  return cloneJson({
    location: spec.location,
    sku: { name: 'Base', tier: spec.sku?.tier },
    identity: own ? { type: 'UserAssigned', userAssignedIdentities: { [own]: {} } } : { type: 'SystemAssigned' },
    properties,
  });
}

function networkOf(spec: ControlPlaneSpec, cluster: Cluster): JsonObject {
  const { pods, services } = cluster.spec?.clusterNetwork ?? {};
  const serviceCidr = services?.cidrBlocks?.[0];
  const profile = spec.loadBalancerProfile;
  const [publicIPs, publicIPPrefixes] = [ids(profile?.outboundIPs), ids(profile?.outboundIPPrefixes)];
  return {
    networkPlugin: spec.networkPlugin,
    networkPluginMode: spec.networkPluginMode,
    networkPolicy: spec.networkPolicy,
    networkDataplane: spec.networkDataplane,
    outboundType: spec.outboundType,
    loadBalancerSku: spec.loadBalancerSKU?.toLowerCase(),
    podCidr: pods?.cidrBlocks?.[0],
    serviceCidr,
    dnsServiceIP: serviceCidr && (spec.dnsServiceIP || serviceCidr.replace(/\d+\/\d+$/, '10')),
    loadBalancerProfile: profile && {
      ...profile,
      managedOutboundIPs: profile.managedOutboundIPs ? { count: profile.managedOutboundIPs } : undefined,
      outboundIPs: publicIPs && { publicIPs },
      outboundIPPrefixes: publicIPPrefixes && { publicIPPrefixes },
    },
  };
}

function securityOf({ securityProfile: profile }: ControlPlaneSpec): JsonObject | undefined {
  const { azureKeyVaultKms: kms, defender } = profile ?? {};
  return (
    profile && {
      ...profile,
      azureKeyVaultKms: kms && {
        enabled: kms.enabled,
        keyId: kms.keyID,
        keyVaultNetworkAccess: kms.keyVaultNetworkAccess,
        keyVaultResourceId: kms.keyVaultResourceID,
      },
      defender: defender && {
        logAnalyticsWorkspaceResourceId: defender.logAnalyticsWorkspaceResourceID,
        securityMonitoring: defender.securityMonitoring,
      },
    }
  );
}

export function extensionBody(spec: AksExtensionSpec): JsonObject {
  const { name, plan, identity, aksAssignedIdentityType: type, scope, ...properties } = spec;
  const { scopeType, releaseNamespace, targetNamespace } = scope ?? {};
  const where = scopeType === 'Cluster' ? { cluster: { releaseNamespace } } : { namespace: { targetNamespace } };
  return cloneJson({
    plan,
    identity: identity && { type: identity },
    properties: { ...properties, aksAssignedIdentity: type && { type }, scope: scope && where },
  });
}
