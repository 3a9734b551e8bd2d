import { conditionsSchema, dateTime, int64 } from '@pentad/shared-runtime';
import * as z from 'zod';

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);
const time = (description: string): z.ZodOptional<z.ZodString> => dateTime().optional().describe(description);

const changesSchema = z.object({
  add: int64().describe('Resources to add.'),
  change: int64().describe('Resources to change.'),
  destroy: int64().describe('Resources to destroy.'),
});
const destroyedSchema = z.array(z.string()).optional().describe('The first 20 addresses that it destroys or replaces.');
const approvalSchema = z.enum(['auto', 'force', 'approvePlan', 'annotation', 'deletion']).describe('What approved it.');
export type Approval = z.output<typeof approvalSchema>;

const historySchema = z.object({
  at: dateTime().describe('When it ended.'),
  revision: z.string().describe('The revision of the source.'),
  plan: text("The plan's ID. A deletion's destroy has none."),
  approval: approvalSchema.optional(),
  result: z.enum(['Succeeded', 'Failed', 'Unknown']).describe('Unknown when it was cut short.'),
  changes: changesSchema.optional().describe('What its plan was to do.'),
  destroyed: destroyedSchema,
});
export type HistoryEntry = z.output<typeof historySchema>;

const planSchema = z.object({
  pending: text('The ID of the plan that waits to be applied.'),
  lastApplied: text('The ID of the plan that was applied last.'),
  isDestroyPlan: z.boolean().optional().describe('Whether the last plan destroys everything.'),
  isDriftDetectionPlan: z.boolean().optional().describe('Whether the last plan repairs drift.'),
  changes: changesSchema.optional().describe('What the last plan does.'),
  destroyed: destroyedSchema,
  held: text('Why automatic approval does not cover the pending plan.'),
  lastIssued: text('The last ID given to a plan with changes. No other plan gets it.'),
  leftoverApproval: text('What approvePlan said before the pending plan was made, which does not approve it.'),
  fingerprint: text('Binds the pending plan to the module and inputs that it was made from.'),
});

const applyingSchema = z.object({
  id: z.string().describe('What the runner calls it.'),
  runner: z.string().describe('The UID of the runner Pod.'),
  revision: z.string().describe('The revision of the source.'),
  generation: int64().describe('The generation of this object.'),
  approval: approvalSchema.optional(),
});
export type Applying = z.output<typeof applyingSchema>;

export const statusSchema = z
  .object({
    observedGeneration: int64().optional().describe('The generation that the last pass handled.'),
    conditions: conditionsSchema.optional(),
    lastHandledReconcileAt: text('The last handled value of the annotation reconcile.fluxcd.io/requestedAt.'),
    lastAttemptedRevision: text('The revision of the last pass.'),
    lastPlannedRevision: text('The revision of the last plan.'),
    lastAppliedRevision: text('The revision of the last successful apply.'),
    lastPlannedGeneration: int64().optional().describe('The generation of the last plan.'),
    lastPlanAt: time('When the last plan was made.'),
    lastSuccessfulReconcileAt: time('When a pass last succeeded.'),
    lastDriftDetectedAt: time('When drift was last found.'),
    lastAppliedByDriftDetectionAt: time('When drift was last repaired.'),
    reconciliationFailures: int64().optional().describe('Failed passes in a row.'),
    nextRetryAt: time('When the failed pass is tried again.'),
    observedInputs: text('Stands for the versions of the Secrets and ConfigMaps that the last pass read.'),
    observedOutputs: text('The version of the outputs Secret after the last pass.'),
    availableOutputs: z.array(z.string()).optional().describe("The names of the module's first 1,000 outputs."),
    outputsSecret: z
      .object({
        name: z.string().describe('Its name.'),
        keys: z.array(z.string()).describe('The keys that this object wrote. It leaves all others alone.'),
      })
      .optional()
      .describe('The Secret that the outputs last went to.'),
    modulePaths: z
      .array(z.string())
      .optional()
      .describe('With enablePathScope, the local modules outside path that it calls.'),
    history: z.array(historySchema).optional().describe('The last 10 applies, newest first.'),
    plan: planSchema.optional().describe('The pending and the last applied plan.'),
    applying: applyingSchema.optional().describe('The apply in progress, to which a restarted controller attaches.'),
    state: z
      .object({
        resources: int64().describe('How many resources it held.'),
        version: z.string().describe('Its lineage and serial.'),
        owned: z.boolean().optional().describe('Whether this object may apply to it.'),
      })
      .optional()
      .describe('The state as it was last read.'),
    lock: z
      .object({
        pending: text('The ID of the lock that stopped the last pass.'),
        lastApplied: text('The ID of the lock before that one.'),
        deadHolders: z
          .array(z.string())
          .optional()
          .describe('Hostnames of runners of this object that were seen to die.'),
      })
      .optional()
      .describe("What is known of the state's lock."),
    inventory: z
      .object({
        entries: z
          .array(
            z.object({
              n: z.string().describe('Its name.'),
              t: z.string().describe('Its type.'),
              id: z.string().describe('Its arn, or else its id.'),
            }),
          )
          .describe('One for each resource.'),
      })
      .optional()
      .describe('The resources in the state, up to 768 KiB.'),
  })
  .describe('What the controller last saw and did.');
export type Status = z.output<typeof statusSchema>;
