import type { PipelineResponse } from '@azure/core-rest-pipeline';
import { parseWith } from '@pentad/shared-runtime';
import * as z from 'zod';
import type { Arm } from './arm.ts';
import { ArmError, errorSchema } from './error.ts';
import { retryAfterMs } from './transport.ts';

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

export type Accepted<Result> = { operation: Operation; pollAfterMs: number } | { result: Result | undefined };

const POLL_MS = 2000;

/** Sends a write, and returns as soon as Azure has taken it. */
export async function submit<Result>(
  send: (options: CallOptions) => Submission<Result>,
  options: CallOptions,
): Promise<Accepted<Result>> {
  const first = Promise.withResolvers<PipelineResponse>();
  const submission = send({ ...options, onResponse: first.resolve });
  if (!('submitted' in submission)) return { result: await submission };
  await submission.submitted();
  const { status, headers } = await first.promise;
  const asyncURL = headers.get('azure-asyncoperation');
  const locURL = status === 202 ? headers.get('location') : undefined;
  if (!asyncURL && !locURL) return { result: undefined };
  return { operation: { asyncURL, locURL }, pollAfterMs: retryAfterMs(headers) ?? POLL_MS };
}

const stateSchema = z.object({ status: z.string(), error: errorSchema.nullish() });

/**
 * Asks once. Gives the time to wait while the operation runs, nothing once it has succeeded, and throws if it failed.
 * The SDKs' pollers would drop the error's code and the time to wait.
 */
export async function poll(arm: Arm, operation: Operation, abortSignal: AbortSignal): Promise<number | undefined> {
  const { asyncURL, locURL = '' } = operation;
  const { status, headers, body } = (await arm.resources.pathUnchecked(asyncURL || locURL).get({ abortSignal })) as {
    status: string;
    headers: Record<string, string>;
    body: unknown;
  };
  const waitMs = retryAfterMs({ get: (name) => headers[name] }) ?? POLL_MS;
  if (!asyncURL) return status === '202' ? waitMs : undefined;
  const state = parseWith(stateSchema, body, 'the state of the operation');
  if (/^(failed|cancell?ed)$/i.test(state.status)) throw new ArmError({ code: state.status, ...state.error });
  return /^succeeded$/i.test(state.status) ? undefined : waitMs;
}
