import type { HttpHeaders, PipelineResponse } from '@azure/core-rest-pipeline';
import { truncate } from '@pentad/shared-runtime';
import { tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';

const detail = z.object({ code: z.string().optional(), message: z.string().optional() });
export const errorSchema = detail.extend({ details: z.array(detail).nullish() });

/** A 404 that is about the way to the resource, and says nothing of the resource itself. */
const NOT_ABOUT_THE_RESOURCE = /^$|Subscription|NoRegisteredProvider|InvalidResource(Type|Namespace)/;
const BUSY = /AnotherOperation|^RetryableError|^Canceled|^ReferencedResourceNotProvisioned$|^NicReservedForAnotherVm$/;

export const UNREGISTERED = 'MissingSubscriptionRegistration';
const MAX_RETRY_AFTER_MS = 600_000;

const RECREATE = 'cannot be changed, so if it is wrong, create the AzureCluster again';
/** By error code, what to do here about the usual mistakes. */
const ADVICE = new Map([
  ['AuthorizationFailed', "Give the AzureClusterIdentity's client a role that allows this, such as Contributor"],
  ['SubscriptionNotFound', `Check the identity's tenantID. The subscriptionID ${RECREATE}`],
  ['InvalidSubscriptionId', `The subscriptionID ${RECREATE}`],
  ['LocationNotAvailableForResourceGroup', `The location ${RECREATE}`],
]);

/** What Azure said against a request or an operation. */
export class ArmError extends Error {
  override readonly name = 'ArmError';
  /** Absent when it was an operation that failed. */
  readonly status: number | undefined;
  readonly code: string;
  readonly retryAfterMs: number | undefined;

  constructor(error: z.output<typeof errorSchema>, reply: { status?: number; retryAfterMs?: number } = {}) {
    const { code = '', message, details } = error;
    const label = [reply.status, code].filter(Boolean).join(' ');
    const words = [message, ...(details ?? []).map((each) => each.message)].filter(Boolean).join(' ');
    const said = truncate(`Azure says ${label || 'no'}${words && `: ${words}`}`, 1000);
    const advice = ADVICE.get(code);
    super(advice ? `${said.replace(/\.?$/, '.')} ${advice}` : said);
    this.status = reply.status;
    this.code = code;
    this.retryAfterMs = reply.retryAfterMs;
  }
}

export function retryAfterMs(headers: Pick<HttpHeaders, 'get'>): number | undefined {
  const delayMs = Number(headers.get('retry-after-ms') ?? Number(headers.get('retry-after') ?? NaN) * 1000);
  return delayMs >= 0 ? Math.min(delayMs, MAX_RETRY_AFTER_MS) : undefined;
}

const errorReply = z.union([z.object({ error: errorSchema }).transform(({ error }) => error), errorSchema]);

export function errorOf({ status, headers, bodyAsText }: PipelineResponse): ArmError {
  const said = errorReply.safeParse(tryParseJson(bodyAsText ?? '')).data;
  const error = said ?? { message: 'The reply is not one of Azure Resource Manager.' };
  return new ArmError(error, { status, retryAfterMs: retryAfterMs(headers) });
}

/** The only error that means "gone". */
export function isAbsent(error: unknown): boolean {
  return error instanceof ArmError && error.status === 404 && !NOT_ABOUT_THE_RESOURCE.test(error.code);
}

function isAksBusy({ status, code, message }: ArmError): boolean {
  return (
    status === 409 && (code === 'EtagMismatch' || (code === 'OperationNotAllowed' && /in.progress/i.test(message)))
  );
}

/** Nothing is wrong with the request: it came at a bad moment. */
export function isBusy(error: unknown): error is ArmError {
  return (
    error instanceof ArmError &&
    (isAksBusy(error) ||
      error.status === 429 ||
      error.status === 412 ||
      error.code === UNREGISTERED ||
      BUSY.test(error.code))
  );
}

/** The request certainly had no effect. */
export function isRefusal(error: unknown): error is ArmError {
  return error instanceof ArmError && error.status !== undefined && error.status < 500 && error.status !== 408;
}

export async function unlessAbsent<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}
