// The messages of runner.proto, which documents them. The wire leaves out zero values, hence the defaults.
import * as z from 'zod';

const text = z.string().default('');
const texts = z.array(z.string()).default([]);
const flag = z.boolean().default(false);
const count = z.number().default(0);
const bytes = z.custom<Uint8Array>((value) => ArrayBuffer.isView(value));
/** Each item becomes an Event. */
const notices = z.array(z.string()).transform((items) => items.slice(0, 100));

export const nothingSchema = z.object({});

export const descriptionSchema = z.object({
  busyWith: text,
  artifactDigest: text,
  holdsUnsavedState: flag,
  spent: flag,
  preparing: flag,
});
export type Description = z.output<typeof descriptionSchema>;

export const artifactChunkSchema = z.object({ digest: text, data: bytes.default(new Uint8Array()) });
export type ArtifactChunk = z.output<typeof artifactChunkSchema>;

const prepareSchema = z.object({
  object: text,
  maxExtractedBytes: count,
  localBackend: flag,
  breakableLocks: texts,
  deadHolders: texts,
  refusesOwnBackend: flag,
  lacksArtifact: flag,
});
export type Prepare = z.output<typeof prepareSchema>;

export const runRequestSchema = z.object({
  id: z.string(),
  prepare: prepareSchema.optional(),
  plan: z.object({ destroy: flag, unlocked: flag }).optional(),
  planJson: z.object({ maxBytes: count }).optional(),
  store: z.object({ planId: text, keepsFiles: flag }).optional(),
  review: z.object({ planId: text, compare: flag, unlocked: flag, forApply: flag, fingerprint: text }).optional(),
  apply: z.object({ destroy: flag }).optional(),
  publish: z.object({ planPending: flag }).optional(),
  breakGlass: nothingSchema.optional(),
  deleteState: nothingSchema.optional(),
  finish: nothingSchema.optional(),
});
export type RunRequest = z.output<typeof runRequestSchema>;
export type Step = Omit<RunRequest, 'id'>;
export type PlanOptions = NonNullable<Step['plan']>;
export type PlanToStore = NonNullable<Step['store']>;
export type PlanReference = NonNullable<Step['review']>;

const resultSchema = z.object({
  unknown: z.boolean().optional(),
  failure: z
    .object({ reason: text, message: text, lockId: text, lockHolder: text, stopping: z.boolean().optional() })
    .optional(),
  warnings: notices.optional(),
  brokenLocks: notices.optional(),
  state: z.object({ resources: count, version: text, pristine: flag }).optional(),
  plan: z
    .object({
      hasChanges: flag,
      add: count,
      change: count,
      destroy: count,
      outline: text,
      destroyed: texts,
      pastLimits: text,
      vanished: texts,
    })
    .optional(),
  prepared: z
    .object({ restoredState: flag, isThrowaway: flag, stateSecret: text, differences: texts, undeclared: texts })
    .optional(),
  jsonBytes: z.number().optional(),
  verdict: z.object({ fingerprint: text, unusable: text }).optional(),
  published: z
    .object({
      availableOutputs: texts,
      secretVersion: text,
      outputKeys: texts,
      modulePaths: texts,
      inventoryOmitted: count,
      outputs: z.record(z.string(), z.string()).default({}),
      inventory: z.array(z.object({ n: text, t: text, id: text })).default([]),
    })
    .optional(),
});
export type Result = z.output<typeof resultSchema>;
export type StepResult = Result & { data: Uint8Array[] };
export type StepFailure = NonNullable<Result['failure']>;
export type StateSummary = NonNullable<Result['state']>;
export type PlanSummary = NonNullable<Result['plan']>;
export type Prepared = NonNullable<Result['prepared']>;
export type Verdict = NonNullable<Result['verdict']>;
export type Published = NonNullable<Result['published']>;

export const runEventSchema = z.object({
  log: z.string().optional(),
  data: bytes.optional(),
  result: resultSchema.optional(),
});
export type RunEvent = z.output<typeof runEventSchema>;

/** A runner, in this process or behind gRPC. */
export interface Runner {
  describe(signal: AbortSignal): Promise<Description>;
  upload(chunks: AsyncIterable<ArtifactChunk>, signal: AbortSignal): Promise<void>;
  run(request: RunRequest, signal: AbortSignal): AsyncIterable<RunEvent>;
}

/** Of one step. */
export const LOG_LIMITS = { lines: 50_000, lineLength: 20_000 };

/** Well under the smallest limit that a message can have. */
export const CHUNK_BYTES = 256 * 1024;

export function* inChunks(data: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < data.length; start += CHUNK_BYTES) yield data.subarray(start, start + CHUNK_BYTES);
}
