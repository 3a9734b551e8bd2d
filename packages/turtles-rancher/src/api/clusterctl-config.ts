import { defineResource, type ObjectOf } from '@pentad/shared-runtime';
import * as z from 'zod';
import { CLUSTERCTL_CONFIG_NAME, GROUP } from './names.ts';
import { text } from './overrides.ts';

const providerEntrySchema = z.object({
  name: z.string().describe("The provider's name."),
  type: z.string().describe("clusterctl's name for its type, such as InfrastructureProvider."),
  url: z.string().describe('Its components file. A version as the second-last segment pins the provider.'),
});
export type ProviderEntry = z.output<typeof providerEntrySchema>;

const imageEntrySchema = z.object({
  name: z.string().describe('all, <provider label> or <provider label>/<image name>.'),
  repository: text('Replaces all that comes before the last slash.'),
  tag: text('Replaces the tag.'),
});
export type ImageEntry = z.output<typeof imageEntrySchema>;

export const ClusterctlConfig = defineResource({
  group: GROUP,
  version: 'v1alpha1',
  kind: 'ClusterctlConfig',
  plural: 'clusterctlconfigs',
  description: "Where providers and their images come from. Only the one in the controller's namespace counts.",
  spec: z
    .object({
      providers: z.array(providerEntrySchema).optional().describe('Adds providers, or replaces them by name and type.'),
      images: z.array(imageEntrySchema).optional().describe('Adds image overrides, or replaces them by name.'),
    })
    .optional()
    .describe('What differs from the built-in settings.'),
  status: z.object({}).describe('Always empty.'),
  rules: [
    {
      rule: `self.metadata.name == '${CLUSTERCTL_CONFIG_NAME}'`,
      message: `the name must be ${CLUSTERCTL_CONFIG_NAME}`,
    },
  ],
});
export type ClusterctlConfig = ObjectOf<typeof ClusterctlConfig>;
