import type { PipelineResponse } from '@azure/core-rest-pipeline';
import { parseWith } from '@pentad/shared-runtime';
import { tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import { backoffDelay } from '@pentad/shared-runtime/time';
import * as z from 'zod';
import type { Arm } from './arm.ts';
import { ArmError, errorSchema, retryAfterMs } from './error.ts';

/** Where to ask how a write is going. The names are those of the Go SDK, whose stored states are read too. */
export interface Operation {
  asyncURL?: string;
  locURL?: string;
}

export interface CallOptions {
  abortSignal: AbortSignal;
  onResponse?: (response: PipelineResponse) => void;
  requestOptions?: { headers: Record<string, string> };
}

/** What the SDKs return from a write. A poller is a thenable that waits for the whole operation: never await it. */
export type Submission<Result> = Promise<Result> | { submitted(): Promise<void> };

/** An operation that has not ended. */
export interface Running {
  /** What Azure asked for, if it did. */
  retryAfterMs?: number;
}

export type Accepted<Result> = (Running & { operation: Operation }) | { result: Result | undefined };

const FIRST_POLL_MS = 1000;
/** Compute allows 15 polls a minute for each resource. */
const SUSTAINABLE_POLL_MS = 4000;

/** How long to wait after so many polls of an operation for which Azure names no time. */
export function pollDelayMs(polls: number, longestMs: number): number {
  return backoffDelay({ baseMs: FIRST_POLL_MS, maxMs: Math.max(longestMs, SUSTAINABLE_POLL_MS) }, polls);
}

/** Sends a write, and returns as soon as Azure has taken it. */
export async function submit<Result>(
  send: (options: CallOptions) => Submission<Result>,
  options: CallOptions,
): Promise<Accepted<Result>> {
  const first = Promise.withResolvers<PipelineResponse>();
  const submission = send({ ...options, onResponse: first.resolve });
  if (!('submitted' in submission)) return { result: await submission };
  await submission.submitted();
  const { status, headers, bodyAsText } = await first.promise;
  const asyncURL = headers.get('azure-asyncoperation');
  const locURL = status === 202 ? headers.get('location') : undefined;
  const state = valueAt(tryParseJson(bodyAsText ?? ''), ['properties', 'provisioningState']);
  if ((!asyncURL && !locURL) || (status !== 202 && state === 'Succeeded')) return { result: undefined };
  return { operation: { asyncURL, locURL }, retryAfterMs: retryAfterMs(headers) };
}

const stateSchema = z.object({ status: z.string(), error: errorSchema.nullish() });

/**
 * Asks once. Gives nothing once the operation has succeeded, and throws if it failed.
 * The SDKs' pollers would drop the error's code and the time to wait.
 */
export async function poll(arm: Arm, operation: Operation, abortSignal: AbortSignal): Promise<Running | undefined> {
  const { asyncURL, locURL = '' } = operation;
  const { status, headers, body } = (await arm.polling.pathUnchecked(asyncURL || locURL).get({ abortSignal })) as {
    status: string;
    headers: Record<string, string>;
    body: unknown;
  };
  const running = { retryAfterMs: retryAfterMs({ get: (name) => headers[name] }) };
  if (!asyncURL) return status === '202' ? running : undefined;
  const state = parseWith(stateSchema, body, 'the state of the operation');
  if (/^(failed|cancell?ed)$/i.test(state.status)) throw new ArmError({ code: state.status, ...state.error });
  return /^succeeded$/i.test(state.status) ? undefined : running;
}
