import { int32, intOrString } from '@pentad/shared-runtime';
import * as z from 'zod';
import {
  count,
  dictionary,
  nonEmpty,
  optional,
  progressFields,
  quantity,
  required,
  text,
  texts,
  toggle,
} from './fields.ts';

const offer = {
  publisher: nonEmpty('Who publishes the image.'),
  offer: nonEmpty('The product.'),
  sku: nonEmpty('The edition of the product.'),
};
const galleryImage = {
  gallery: nonEmpty('The name of the gallery.'),
  name: nonEmpty('The name of the image.'),
  version: nonEmpty('Its version, or latest.'),
};

const image = z.object({
  id: text('The resource ID of an image, or its path in a community or shared gallery.'),
  marketplace: optional(
    z.object({
      ...offer,
      version: galleryImage.version,
      thirdPartyImage: optional(z.boolean().meta({ default: false }), 'Whether the image needs a purchase plan.'),
    }),
    'An image from the Azure Marketplace.',
  ),
  computeGallery: optional(
    z.object({
      ...galleryImage,
      subscriptionID: text('The subscription of a private gallery.'),
      resourceGroup: text('The resource group of a private gallery.'),
      plan: optional(z.object(offer), 'The purchase plan.'),
    }),
    'An image from a community gallery, or from a private one if subscription and group are given.',
  ),
  sharedGallery: optional(
    z.object({
      ...galleryImage,
      subscriptionID: nonEmpty('The subscription of the gallery.'),
      resourceGroup: nonEmpty('The resource group of the gallery.'),
      publisher: text('The publisher of the purchase plan.'),
      offer: text('The product of the purchase plan.'),
      sku: text('The name of the purchase plan.'),
    }),
    'An image from a private gallery. The older form of computeGallery.',
  ),
});
export type ImageSpec = z.output<typeof image>;

const encryptionSet = optional(z.object({ id: text('Its resource ID.') }), 'The disk encryption set with your key.');
const managedDisk = z.object({
  storageAccountType: text('Such as Premium_LRS.'),
  diskEncryptionSet: encryptionSet,
  securityProfile: optional(
    z.object({
      diskEncryptionSet: encryptionSet,
      securityEncryptionType: optional(z.enum(['VMGuestStateOnly', 'DiskWithVMGuestState']), 'What is encrypted.'),
    }),
    'Encryption for a confidential VM.',
  ),
});
export type ManagedDiskSpec = z.output<typeof managedDisk>;

const caching = z.enum(['None', 'ReadOnly', 'ReadWrite']);

const osDisk = z.object({
  osType: optional(z.string().meta({ default: 'Linux' }), 'Linux or Windows.'),
  diskSizeGB: count("From 1 to 2048. The image's size by default."),
  cachingType: optional(caching.meta({ default: 'None' }), 'Caching on the host.'),
  managedDisk: optional(managedDisk, 'Its storage.'),
  diffDiskSettings: optional(
    z.object({
      option: z.enum(['Local']).describe('Local.'),
      placement: optional(z.enum(['CacheDisk', 'NvmeDisk', 'ResourceDisk']), 'Which local disk holds it.'),
    }),
    "Makes it ephemeral: kept on the host's own disk.",
  ),
});

const dataDisk = z.object({
  nameSuffix: required("Follows the VM's name in the name of the disk."),
  diskSizeGB: int32().describe('From 4 to 32767.'),
  lun: count('From 0 to 63. The lowest free one by default.'),
  cachingType: optional(caching, 'ReadWrite by default, None for an Ultra disk.'),
  managedDisk: optional(managedDisk, 'Its storage.'),
});

const networkInterface = z.object({
  subnetName: text("The subnet. That of the machine's role by default."),
  privateIPConfigs: optional(z.int(), 'How many private IPv4 addresses it has. 1 by default.'),
  acceleratedNetworking: toggle('By default on, if the size supports it.'),
});

const securityProfile = z.object({
  encryptionAtHost: toggle('Encrypts temporary disks and caches too.'),
  securityType: optional(z.enum(['ConfidentialVM', 'TrustedLaunch']), 'The kind of protection.'),
  uefiSettings: optional(
    z.object({ secureBootEnabled: toggle('Secure boot.'), vTpmEnabled: toggle('A virtual TPM.') }),
    'Firmware settings. They need a securityType.',
  ),
});

const bootDiagnostics = z.object({
  storageAccountType: z.enum(['Managed', 'UserManaged', 'Disabled']).describe('Where the boot log is kept.'),
  userManaged: optional(
    z.object({
      storageAccountURI: z
        .string()
        .max(1024)
        .meta({ pattern: '^https://' })
        .describe('The blob address of the storage account.'),
    }),
    'Your own storage account.',
  ),
});

const extension = z.object({
  name: required('Its name, which is also its type.'),
  publisher: required('Who publishes it.'),
  version: required('Its version.'),
  settings: dictionary('Its settings.'),
  protectedSettings: dictionary('Settings that Azure keeps encrypted.'),
});
export type ExtensionSpec = z.output<typeof extension>;

export const machineSchema = z.object({
  providerID: text('The ID of the VM, filled in once it runs.'),
  vmSize: required('Such as Standard_D2s_v3. A change does not resize the VM, and shows in the Ready condition.'),
  failureDomain: text('The availability zone, unless the Machine names one.'),
  image: optional(image, "The image. By default the Cluster API community image for the Machine's version."),
  osDisk: osDisk.describe('The disk that it boots from.'),
  dataDisks: optional(z.array(dataDisk), 'More disks, created empty and deleted with the machine.'),
  sshPublicKey: text('An authorized_keys line, in base64. By default a key whose private half is thrown away.'),
  additionalTags: dictionary("Tags for the VM and its network interfaces. They win over the cluster's."),
  additionalCapabilities: optional(
    z.object({ ultraSSDEnabled: toggle('Whether Ultra disks can be attached. On if a data disk is one.') }),
    'Optional abilities of the VM.',
  ),
  identity: optional(
    z.enum(['None', 'SystemAssigned', 'UserAssigned']).meta({ default: 'None' }),
    'The kind of managed identity that the VM has.',
  ),
  userAssignedIdentities: optional(
    z.array(z.object({ providerID: required('Its resource ID, with or without azure:// in front.') })),
    'The identities, for UserAssigned.',
  ),
  systemAssignedIdentityRole: optional(
    z.object({
      name: text('The name of the assignment, a UUID. A new one by default.'),
      definitionID: text('The resource ID of the role. Contributor by default.'),
      scope: text("What the role applies to. The cluster's resource groups by default."),
    }),
    'The role of a SystemAssigned identity.',
  ),
  roleAssignmentName: text('The older form of systemAssignedIdentityRole.name.'),
  networkInterfaces: optional(z.array(networkInterface), 'The network interfaces. The first is the primary one.'),
  subnetName: text('The older form of networkInterfaces[0].subnetName.'),
  acceleratedNetworking: toggle('The older form of networkInterfaces[0].acceleratedNetworking.'),
  allocatePublicIP: toggle('Gives the machine a public address of its own.'),
  enableIPForwarding: toggle('Lets it pass on traffic for other addresses, as some CNIs need.'),
  dnsServers: texts('DNS servers for the first network interface.'),
  spotVMOptions: optional(
    z.object({
      maxPrice: quantity('The most to pay, in US dollars an hour.'),
      evictionPolicy: optional(z.enum(['Deallocate', 'Delete']), 'What an eviction does to the VM.'),
    }),
    'Makes it a spot VM.',
  ),
  securityProfile: optional(securityProfile, 'Encryption and protected boot.'),
  diagnostics: optional(z.object({ boot: optional(bootDiagnostics, 'The boot log.') }), 'Diagnostics.'),
  vmExtensions: optional(z.array(extension), 'Extensions to install.'),
  disableExtensionOperations: toggle('Forbids all extensions.'),
  disableVMBootstrapExtension: toggle('False installs the extension that waits for bootstrap to succeed.'),
  capacityReservationGroupID: text('The resource ID of a capacity reservation group to draw on.'),
  virtualMachineScaleSetID: text('The resource ID of a flexible scale set to join.'),
});
export type MachineSpec = z.output<typeof machineSchema>;

export const machineStatusSchema = z.object({
  ...progressFields,
  failureDomain: text('The availability zone of the VM.'),
  vmState: text('The provisioning state of the VM.'),
  addresses: optional(
    z.array(z.object({ type: required('The kind of address.'), address: required('The address.') })),
    'Its name and addresses.',
  ),
  failureReason: text('Why the machine is beyond repair, as one word. It must be replaced.'),
  failureMessage: text('Why the machine is beyond repair, in full.'),
});

export const machineTemplateStatusSchema = z.object({
  capacity: optional(z.record(z.string(), intOrString()), 'The CPU and memory of a machine, for scaling from zero.'),
  nodeInfo: optional(
    z.object({
      architecture: optional(z.enum(['amd64', 'arm64']), 'The processor architecture.'),
      operatingSystem: optional(z.enum(['linux', 'windows']), 'The operating system.'),
    }),
    'What a Node would report, for scaling from zero.',
  ),
});
