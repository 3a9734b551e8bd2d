import { conditionsSchema, int64, legacyConditionsSchema } from '@pentad/shared-runtime';
import * as z from 'zod';

const DATA_SECRET_NAME = 'The Secret that holds the machine config, under the key value.';
const DATA_SECRET_CREATED = 'True from the moment that the machine config exists.';
const STATUS = 'What has been made.';

const shared = {
  observedGeneration: int64().optional().describe('The generation that was last reconciled without an error.'),
  talosConfig: z
    .string()
    .optional()
    .describe('An admin client config, only where the TalosControlPlane has controlPlaneConfig.init.'),
};

const legacy = {
  conditions: legacyConditionsSchema.optional(),
  failureReason: z.string().optional().describe('Never set.'),
  failureMessage: z.string().optional().describe('Never set.'),
};

export const statusSchema = z
  .object({
    ...shared,
    conditions: conditionsSchema.optional(),
    dataSecretName: z.string().min(1).max(253).optional().describe(DATA_SECRET_NAME),
    initialization: z
      .object({ dataSecretCreated: z.boolean().optional().describe(DATA_SECRET_CREATED) })
      .optional()
      .describe('What Cluster API waits for.'),
    deprecated: z
      .object({ v1beta: z.object(legacy).optional().describe("The fields of Cluster API's v1beta1 contract.") })
      .optional()
      .describe('Fields that are kept for readers of v1alpha3.'),
  })
  .describe(STATUS);

export const v1alpha3StatusSchema = z
  .object({
    ...shared,
    ...legacy,
    dataSecretName: z.string().optional().describe(DATA_SECRET_NAME),
    ready: z.boolean().optional().describe(DATA_SECRET_CREATED),
    v1beta2Status: z
      .object({ conditions: conditionsSchema.optional() })
      .optional()
      .describe("The fields of Cluster API's v1beta2 contract."),
  })
  .describe(STATUS);

export type Status = z.output<typeof statusSchema>;
export type V1alpha3Status = z.output<typeof v1alpha3StatusSchema>;
