import {
  AGE_COLUMN,
  contractLabels,
  defineResource,
  READY_COLUMNS,
  templateMetadataSchema,
  type Column,
  type ObjectOf,
} from '@pentad/shared-runtime';
import * as z from 'zod';
import { v1alpha3Conversion } from './conversion.ts';
import { GROUP } from './names.ts';
import { specSchema, v1alpha3SpecSchema } from './spec.ts';
import { statusSchema, v1alpha3StatusSchema } from './status.ts';

const common = {
  group: GROUP,
  version: 'v1beta1',
  categories: ['cluster-api'],
  labels: contractLabels({ v1alpha3: 'v1alpha3', v1alpha4: 'v1alpha3', v1beta1: 'v1alpha3', v1beta2: 'v1beta1' }),
};

const textColumn = (name: string, jsonPath: string): Column => ({ name, type: 'string', jsonPath });
const ownerColumn = (kind: string): Column => textColumn(kind, `.metadata.ownerReferences[?(@.kind=="${kind}")].name`);
const clusterColumn = textColumn('Cluster', ".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']");

export const TalosConfig = defineResource({
  ...common,
  kind: 'TalosConfig',
  plural: 'talosconfigs',
  description: 'The Talos machine config of one Machine or MachinePool.',
  spec: specSchema,
  status: statusSchema,
  columns: [
    clusterColumn,
    textColumn('Initialized', '.status.initialization.dataSecretCreated'),
    textColumn('Bootstrap secret', '.status.dataSecretName'),
    ...READY_COLUMNS,
    AGE_COLUMN,
  ],
  olderVersions: [
    {
      version: 'v1alpha3',
      spec: v1alpha3SpecSchema,
      status: v1alpha3StatusSchema,
      columns: [clusterColumn, ...READY_COLUMNS, AGE_COLUMN],
      conversion: v1alpha3Conversion,
    },
  ],
});
export type TalosConfig = ObjectOf<typeof TalosConfig>;

const templateOf = <Spec extends z.ZodType>(
  spec: Spec,
): z.ZodType<{ template: { metadata?: z.output<typeof templateMetadataSchema>; spec?: z.output<Spec> } }> =>
  z
    .object({
      template: z
        .object({ metadata: templateMetadataSchema.optional(), spec: spec.optional() })
        .describe('What each TalosConfig is copied from.'),
    })
    .describe('The template. Its spec cannot be changed.');

const noStatus = z.object({}).describe('Always empty.');

export const TalosConfigTemplate = defineResource({
  ...common,
  kind: 'TalosConfigTemplate',
  plural: 'talosconfigtemplates',
  description: 'What Cluster API copies to give each Machine of a set its own TalosConfig.',
  spec: templateOf(specSchema),
  status: noStatus,
  columns: [ownerColumn('ClusterClass'), ownerColumn('Cluster'), AGE_COLUMN],
  olderVersions: [{ version: 'v1alpha3', spec: templateOf(v1alpha3SpecSchema), status: noStatus }],
});
export type TalosConfigTemplate = ObjectOf<typeof TalosConfigTemplate>;
