import {
  AGE_COLUMN,
  conditionsSchema,
  defineResource,
  int64,
  labelSelectorSchema,
  READY_COLUMNS,
  stringMap,
  textColumn,
  wide,
  type ObjectOf,
} from '@pentad/shared-runtime';
import * as z from 'zod';
import { GROUP } from './names.ts';
import { deploymentSchema, managerSchema, patchSchema, text, toggle } from './overrides.ts';

export const DEFAULT_VARIABLES = {
  CLUSTER_TOPOLOGY: 'true',
  EXP_CLUSTER_RESOURCE_SET: 'true',
  EXP_MACHINE_POOL: 'true',
};

const VERSION = '^v[0-9]+[.][0-9]+[.][0-9]+(-[0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?([+][0-9A-Za-z-]+)?$';

const rules = (...pairs: [rule: string, message: string][]): Record<string, unknown> => ({
  'x-kubernetes-validations': pairs.map(([rule, message]) => ({ rule, message })),
});

const fetchConfigSchema = z
  .object({
    url: text(
      'The components file: on GitHub, on GitLab, or any <base>/<version>/<file> with metadata.yaml beside it.',
    ),
    selector: labelSelectorSchema.optional().describe('ConfigMaps in this namespace, one for each version.'),
    oci: text('An OCI artifact, as [http://]host[:port]/repository[:tag]. The tag defaults to the version.'),
  })
  .meta(
    rules(['[has(self.url), has(self.selector), has(self.oci)].exists_one(x, x)', 'set one of url, selector, oci']),
  );

const credentialsSchema = z
  .object({
    rancherCloudCredential: text('The name that the cloud credential has in Rancher.'),
    rancherCloudCredentialNamespaceName: text('Its Secret, as <namespace>:<name>.'),
  })
  .meta({
    minProperties: 1,
    maxProperties: 1,
    'x-kubernetes-map-type': 'atomic',
    ...rules([
      "!has(self.rancherCloudCredentialNamespaceName) || self.rancherCloudCredentialNamespaceName.matches('^.+:.+$')",
      'rancherCloudCredentialNamespaceName must be <namespace>:<name>',
    ]),
  });

export const specSchema = z
  .object({
    type: z.string().describe('core, infrastructure, bootstrap, controlPlane, addon, ipam or runtimeextension.'),
    name: text("The provider's name. By default this object's."),
    version: text(
      'The version to run, such as v1.2.3. If it is empty, the one that the source offers is written here.',
    ),
    enableAutomaticUpdate: toggle('Moves the version up to the one that the ClusterctlConfig pins.'),
    fetchConfig: fetchConfigSchema.optional().describe('Where releases come from. By default the known address.'),
    configSecret: z
      .object({
        name: z.string().describe("The Secret's name."),
        namespace: text("Ignored: the Secret is always in this object's namespace."),
      })
      .optional()
      .describe("The Secret that holds the variables. By default it has this object's name."),
    variables: stringMap().optional().describe('Values for the variables in the components. They show in the status.'),
    features: z
      .object({
        clusterTopology: toggle('Sets CLUSTER_TOPOLOGY.'),
        clusterResourceSet: toggle('Sets EXP_CLUSTER_RESOURCE_SET.'),
        machinePool: toggle('Sets EXP_MACHINE_POOL.'),
      })
      .optional()
      .describe("Cluster API's features. Once this is present, one that is left out is off."),
    credentials: credentialsSchema.optional().describe('A Rancher cloud credential to turn into variables.'),
    additionalManifests: z
      .object({
        name: z.string().describe("The ConfigMap's name."),
        namespace: text("Its namespace. By default this object's."),
      })
      .optional()
      .describe('A ConfigMap whose key "manifests" is installed with the components.'),
    deployment: deploymentSchema.optional(),
    manager: managerSchema.optional(),
    additionalDeployments: z
      .record(z.string(), z.object({ deployment: deploymentSchema.optional(), manager: managerSchema.optional() }))
      .optional()
      .describe("Changes to the provider's other Deployments, by name."),
    patches: z.array(patchSchema).optional().describe('Patches for the rendered objects.'),
    manifestPatches: z.array(z.string()).optional().describe('Merge patches, matched by their kind and name.'),
  })
  .meta(
    rules(
      [`!has(self.version) || self.version.matches('${VERSION}')`, 'version must look like v1.2.3'],
      ['!(has(self.manifestPatches) && has(self.patches))', 'set patches or manifestPatches, not both'],
    ),
  )
  .describe('Which provider to run, and how.');

const statusSchema = z
  .object({
    name: text("The provider's name."),
    phase: z.string().default('Pending').describe('Pending, Provisioning, Ready or Failed.'),
    installedVersion: text('The version that was last applied in full.'),
    contract: text('The Cluster API contract of that version.'),
    variables: stringMap().default(DEFAULT_VARIABLES).describe('The variables that come from the spec.'),
    observedGeneration: int64().optional().describe('The generation that was last applied in full.'),
    conditions: conditionsSchema.optional(),
  })
  .meta({ default: {} })
  .describe('What is installed.');

export const CAPIProvider = defineResource({
  group: GROUP,
  version: 'v1alpha1',
  kind: 'CAPIProvider',
  plural: 'capiproviders',
  description: 'A Cluster API provider to install in this namespace and keep up to date.',
  spec: specSchema,
  status: statusSchema,
  rules: [{ rule: 'has(self.spec.type)', message: 'spec.type is required' }],
  columns: [
    textColumn('Type', '.spec.type'),
    textColumn('ProviderName', '.status.name'),
    textColumn('InstalledVersion', '.status.installedVersion'),
    wide(textColumn('Phase', '.status.phase')),
    ...READY_COLUMNS,
    AGE_COLUMN,
  ],
});
export type CAPIProvider = ObjectOf<typeof CAPIProvider>;
export type ProviderSpec = CAPIProvider['spec'];
