import {
  AGE_COLUMN,
  CLUSTER_COLUMN,
  defineResource,
  ownerColumn,
  READY_COLUMNS,
  templateSchema,
  textColumn,
  type ObjectOf,
} from '@pentad/shared-runtime';
import { contractLabels } from '@pentad/shared-runtime/cluster-api';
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

export const TalosConfig = defineResource({
  ...common,
  kind: 'TalosConfig',
  plural: 'talosconfigs',
  description: 'The Talos machine config of one Machine or MachinePool.',
  spec: specSchema,
  status: statusSchema,
  columns: [
    CLUSTER_COLUMN,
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
      columns: [CLUSTER_COLUMN, ...READY_COLUMNS, AGE_COLUMN],
      conversion: v1alpha3Conversion,
    },
  ],
});
export type TalosConfig = ObjectOf<typeof TalosConfig>;

const IMMUTABLE = 'The template. Its spec cannot be changed.';
const noStatus = z.object({}).describe('Always empty.');

export const TalosConfigTemplate = defineResource({
  ...common,
  kind: 'TalosConfigTemplate',
  plural: 'talosconfigtemplates',
  description: 'What Cluster API copies to give each Machine of a set its own TalosConfig.',
  spec: templateSchema('TalosConfig', specSchema.optional()).describe(IMMUTABLE),
  status: noStatus,
  columns: [ownerColumn('ClusterClass'), ownerColumn('Cluster'), AGE_COLUMN],
  olderVersions: [
    {
      version: 'v1alpha3',
      spec: templateSchema('TalosConfig', v1alpha3SpecSchema.optional()).describe(IMMUTABLE),
      status: noStatus,
    },
  ],
});
export type TalosConfigTemplate = ObjectOf<typeof TalosConfigTemplate>;
