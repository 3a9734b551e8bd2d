import * as z from 'zod';
import { isDeleting, type KubeObject } from '../api/object.ts';
import { describeError, parseWith } from '../base/errors.ts';
import { cloneJson, isJsonObject, jsonEqual, type JsonObject } from '../base/json.ts';
import type { Logger } from '../base/logger.ts';
import type { Client } from '../client/client.ts';
import type { JobRunner } from '../jobs/job-runner.ts';
import type { AdmissionRequest, AdmissionWebhook, MutatingWebhook, ValidatingWebhook } from './admission.ts';
import { createJsonPatch } from './json-patch.ts';

export interface AdmissionContext {
  client: Client;
  jobs: JobRunner;
  log: Logger;
  featureGates: Readonly<Record<string, boolean>>;
  /** All the program's webhooks, among which a validator's defaulter is found. */
  admission: readonly AdmissionWebhook[];
}

export const kubeObjectSchema = z.custom<KubeObject>(
  (value) => isJsonObject(value) && isJsonObject(value.metadata),
  'expected a Kubernetes object',
);

const reviewSchema = z.object({
  request: z.object({
    uid: z.string(),
    operation: z.enum(['CREATE', 'UPDATE', 'DELETE']),
    object: kubeObjectSchema.nullish(),
    oldObject: kubeObjectSchema.nullish(),
    dryRun: z.boolean().nullish(),
    userInfo: z.object({ username: z.string().optional(), groups: z.array(z.string()).optional() }).optional(),
  }),
});

type Request = AdmissionRequest<KubeObject>;

/** Answers one AdmissionReview. Only a body that is not one throws; a handler that throws denies. */
export async function reviewAdmission(
  webhook: AdmissionWebhook,
  body: unknown,
  context: AdmissionContext,
): Promise<unknown> {
  const { uid, operation, dryRun, userInfo = {}, ...objects } = parseWith(reviewSchema, body, 'the review').request;
  const oldObject = objects.oldObject ?? undefined;
  const object = objects.object ?? oldObject;
  if (!object) throw new Error('the review holds no object');
  const { client, jobs, log, featureGates, admission } = context;
  const request = { operation, object, oldObject, dryRun: dryRun ?? false, user: userInfo, client, jobs, featureGates };
  const response = await (
    webhook.type === 'validating' ? validate(webhook, request, admission) : mutate(webhook, request)
  ).catch((error: unknown) => {
    log.error({ error, webhook: webhook.path }, 'a webhook failed');
    return { allowed: false, status: { code: 500, reason: 'InternalError', message: describeError(error) } };
  });
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, ...response } };
}

async function validate(
  webhook: ValidatingWebhook,
  request: Request,
  all: readonly AdmissionWebhook[],
): Promise<JsonObject> {
  // An object that today's rules would refuse must still be able to lose its finalizer.
  if (changesOnlyMetadata(request)) return { allowed: true };
  const { errors = [], warnings } = await webhook.validate({
    ...request,
    oldObject: await defaultedOld(
      request,
      all.filter(({ kind }) => kind === webhook.kind),
    ),
  });
  if (errors.length === 0) return { allowed: true, warnings };
  const { kind, group } = webhook.kind;
  const { name } = request.object.metadata;
  const problems = errors.map(({ field, message }) => `${field}: ${message}`).join('; ');
  const causes = errors.map((error) => ({ reason: 'FieldValueInvalid', ...error }));
  const message = `${kind} "${name}" is invalid: ${problems}`;
  return {
    allowed: false,
    warnings,
    status: { code: 422, reason: 'Invalid', message, details: { group, kind, name, causes } },
  };
}

/** The stored object may lack defaults that the update was just given, which must not read as a change. */
async function defaultedOld(request: Request, siblings: readonly AdmissionWebhook[]): Promise<KubeObject | undefined> {
  const { operation, oldObject } = request;
  const defaulter = siblings.find((webhook) => webhook.type === 'mutating');
  if (operation !== 'UPDATE' || !oldObject || !defaulter?.operations.includes(operation)) return oldObject;
  const object = cloneJson(oldObject);
  try {
    await defaulter.mutate({ ...request, object });
    return object;
  } catch {
    // The update may be the very one that mends it.
    return oldObject;
  }
}

async function mutate(webhook: MutatingWebhook, request: Request): Promise<JsonObject> {
  const onlyMetadata = changesOnlyMetadata(request);
  if (onlyMetadata && (webhook.skipsMetadataUpdates || isDeleting(request.object))) return { allowed: true };
  const before = cloneJson(request.object);
  await webhook.mutate(request);
  // Defaults would turn the adding of a finalizer into a change of spec, which a validator might refuse.
  const patch = createJsonPatch(
    before,
    onlyMetadata ? { ...before, metadata: request.object.metadata } : request.object,
  );
  if (patch.length === 0) return { allowed: true };
  return { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
}

function changesOnlyMetadata({ operation, object, oldObject }: Request): boolean {
  return operation === 'UPDATE' && jsonEqual({ ...object, metadata: undefined }, { ...oldObject, metadata: undefined });
}
