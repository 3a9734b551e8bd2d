import * as z from 'zod';
import { causesOf, truncate } from '../base/errors.ts';

const statusSchema = z.object({
  code: z.number().optional(),
  reason: z.string().optional(),
  message: z.string().optional(),
  details: z
    .object({
      name: z.string().optional(),
      kind: z.string().optional(),
      retryAfterSeconds: z.number().optional(),
      causes: z
        .array(
          z.object({ reason: z.string().optional(), message: z.string().optional(), field: z.string().optional() }),
        )
        .optional(),
    })
    .optional(),
});

export type StatusDetails = NonNullable<z.output<typeof statusSchema>['details']>;

/** A refusal from the API server. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  /** `NotFound`, `Conflict`, `AlreadyExists` and so on. `KindNotServed` is ours: a 404 for the kind itself. */
  readonly reason: string;
  readonly details: StatusDetails;

  /** `body` is a `Status` object, or whatever text a proxy answered with. */
  constructor(httpStatus: number, body: unknown, resource: string) {
    const status = statusSchema.safeParse(body).data;
    const code = status?.code ?? httpStatus;
    const notServed = code === 404 && status?.details?.name === undefined;
    const text = typeof body === 'string' ? truncate(body.trim(), 200) : '';
    super(
      notServed
        ? `the API server does not serve ${resource}`
        : adviseOnRights(status?.message ?? `the API server answered ${code} for ${resource}${text && `: ${text}`}`),
    );
    this.code = code;
    this.reason = notServed ? 'KindNotServed' : (status?.reason ?? 'Unknown');
    this.details = status?.details ?? {};
  }
}

/** Quotas and admission forbid too, and no role would help with those. */
const MISSING_RIGHT = /is forbidden: User "[^"]*" cannot /;

/** Adds what to do, if the message tells of a missing right. */
export function adviseOnRights(message: string): string {
  const advice = 'grant that right in a role that is bound to this user';
  return MISSING_RIGHT.test(message) && !message.includes(advice) ? `${message}; ${advice}` : message;
}

/** The API server's refusal behind an error, however it was wrapped. */
export function apiErrorOf(error: unknown): ApiError | undefined {
  return causesOf(error).find((link) => link instanceof ApiError);
}

const hasReason =
  (reason: string) =>
  (error: unknown): boolean =>
    apiErrorOf(error)?.reason === reason;

export const isNotFound = hasReason('NotFound');
export const isKindNotServed = hasReason('KindNotServed');
export const isConflict = hasReason('Conflict');
export const isAlreadyExists = hasReason('AlreadyExists');
export const isForbidden = hasReason('Forbidden');

/** Whether RBAC refused, and not a quota or admission. */
export function lacksRight(error: unknown): boolean {
  return MISSING_RIGHT.test(apiErrorOf(error)?.message ?? '');
}

/** For a conflict that we notice before the server does. */
export function conflict(message: string): ApiError {
  return new ApiError(409, { reason: 'Conflict', message }, '');
}
