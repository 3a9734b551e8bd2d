import { intOrString } from '@pentad/shared-runtime';
import * as z from 'zod';
import { count, objectReference, optional, progressFields, required, text, texts, toggle } from './fields.ts';
import { machineSchema } from './machine-spec.ts';

const template = machineSchema
  .pick({
    image: true,
    osDisk: true,
    dataDisks: true,
    sshPublicKey: true,
    additionalCapabilities: true,
    networkInterfaces: true,
    subnetName: true,
    acceleratedNetworking: true,
    spotVMOptions: true,
    securityProfile: true,
    diagnostics: true,
    vmExtensions: true,
    disableVMBootstrapExtension: true,
  })
  .extend({
    vmSize: required('Such as Standard_D2s_v3. A change replaces all instances.'),
    terminateNotificationTimeout: optional(
      z.int(),
      'Gives an instance 5 to 15 minutes of notice before it is deleted.',
    ),
  });

const share = (fallback: number, description: string): z.ZodOptional<ReturnType<typeof intOrString>> =>
  optional(intOrString().meta({ 'x-kubernetes-int-or-string': true, default: fallback }), description);

const strategy = z.object({
  type: optional(z.enum(['RollingUpdate']).meta({ default: 'RollingUpdate' }), 'RollingUpdate.'),
  rollingUpdate: optional(
    z.object({
      maxSurge: share(1, 'How many instances may be added meanwhile: a number, or a percentage that is rounded up.'),
      maxUnavailable: share(0, 'How many may be unready meanwhile: a number, or a percentage that is rounded down.'),
      deletePolicy: optional(z.enum(['Random', 'Newest', 'Oldest']).meta({ default: 'Oldest' }), 'Which go first.'),
    }),
    'The pace of a rolling update.',
  ),
});

export const DEFAULT_STRATEGY = {
  type: 'RollingUpdate',
  rollingUpdate: { maxSurge: 1, maxUnavailable: 0, deletePolicy: 'Oldest' },
} as const;

export const poolSchema = machineSchema
  .pick({ identity: true, userAssignedIdentities: true, systemAssignedIdentityRole: true, roleAssignmentName: true })
  .extend({
    location: required('The region, which must be that of the cluster.'),
    template: template.describe('What each instance is made from.'),
    additionalTags: machineSchema.shape.additionalTags.describe("Tags for the scale set. They win over the cluster's."),
    orchestrationMode: optional(
      z.enum(['Flexible', 'Uniform']).meta({ default: 'Uniform' }),
      'The kind of scale set. Flexible needs Kubernetes 1.26 or later.',
    ),
    strategy: optional(strategy.meta({ default: DEFAULT_STRATEGY }), 'How instances are replaced.'),
    platformFaultDomainCount: count('Over how many fault domains the instances are spread. 1 by default for Flexible.'),
    zoneBalance: toggle('Keeps the zones strictly even. It needs two zones or more.'),
    providerID: text('The ID of the scale set, filled in once it exists.'),
    providerIDList: texts('The IDs of its instances, filled in.'),
  });
export type PoolSpec = z.output<typeof poolSchema>;

const failure = { failureReason: text('Not written.'), failureMessage: text('Not written.') };
const provisioningState = text('The provisioning state in Azure.');

export const poolStatusSchema = z.object({
  ...progressFields,
  ...failure,
  ready: toggle('Whether the scale set is there and has not failed.'),
  provisioningState,
  replicas: count('How many instances have a ready Node.'),
  lastReconciledReplicas: count("The MachinePool's replicas when the pool last had no instance too many."),
  image: machineSchema.shape.image.describe('The image that new instances get.'),
  infrastructureMachineKind: text('Tells Cluster API to make a Machine for each AzureMachinePoolMachine.'),
  version: text('Not written.'),
  instances: optional(
    z.array(
      z.object({
        instanceID: text('Not written.'),
        instanceName: text('Not written.'),
        latestModelApplied: z.boolean().describe('Not written.'),
        providerID: text('Not written.'),
        provisioningState,
        version: text('Not written.'),
      }),
    ),
    'Not written: see the AzureMachinePoolMachines.',
  ),
});

export const poolMachineSchema = z.object({
  providerID: required('The ID of the instance.'),
  instanceID: text('Its number in a Uniform scale set, or its name in a Flexible one.'),
});

export const poolMachineStatusSchema = z.object({
  ...progressFields,
  ...failure,
  ready: toggle('Whether its Node is ready.'),
  provisioningState,
  instanceName: text('The name of the instance in Azure.'),
  latestModelApplied: toggle("Whether it has the scale set's image and size."),
  nodeRef: optional(objectReference('Node', 'Not used.'), 'Its Node.'),
  version: text('The version of its kubelet.'),
});
