import type * as z from 'zod';
import { formatPath, isJsonObject, isList } from './json.ts';

/** A mistake in how the program was started or installed. Its message is shown alone, with no stack trace. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}

const MAX_CAUSES = 10;
const MAX_ISSUES = 20;

/** The error, its cause, that one's cause, and so on. */
export function causesOf(error: unknown): unknown[] {
  const chain = [error];
  for (
    let link = error;
    isJsonObject(link) && link.cause !== undefined && chain.length < MAX_CAUSES;
    link = link.cause
  ) {
    chain.push(link.cause);
  }
  return chain;
}

/** The first Node-style code, such as `ENOENT`, in the error or its causes. */
export function errorCode(error: unknown): string | undefined {
  return causesOf(error)
    .map((link) => (isJsonObject(link) ? link.code : undefined))
    .find((code) => typeof code === 'string');
}

/** One line for any thrown value, with its causes, and with no URL credentials or query strings. */
export function describeError(error: unknown): string {
  const line = causesOf(error)
    .map(ownMessage)
    .reduce((text, message) => (text.includes(message) ? text : `${text}: ${message}`));
  return redactUrls(line);
}

function ownMessage(error: unknown): string {
  if (!isJsonObject(error)) return String(error);
  const message = typeof error.message === 'string' ? error.message : '';
  if (isList(error.errors) && error.name === 'AggregateError') {
    return [message, error.errors.map(describeError).join('; ')].filter(Boolean).join(': ');
  }
  return message || (errorCode(error) ?? 'unknown error');
}

function redactUrls(text: string): string {
  return text.replace(/\b((?:https?|socks5):\/\/)(?:[^\s/"'@]*@)?([^\s?"']*)(?:\?[^\s"']*)?/g, '$1$2');
}

/** The first problems that a schema found, each as `path: message`. */
export function describeIssues({ issues }: z.ZodError): string {
  const first = issues
    .slice(0, MAX_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${formatPath(path)}: ${message}` : message));
  return [...first, ...(issues.length > MAX_ISSUES ? [`and ${issues.length - MAX_ISSUES} more`] : [])].join('; ');
}

/** To describe every bad item of a long list would take far more memory than the list. */
const FIRST_FAULT: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/** Checks outside data against a schema. `subject` names the data in the error. */
export function parseWith<Schema extends z.ZodType>(schema: Schema, value: unknown, subject: string): z.output<Schema> {
  const result = schema.safeParse(value, FIRST_FAULT);
  if (!result.success) throw new Error(`${subject} is not valid: ${describeIssues(result.error)}`);
  return result.data;
}

export function truncate(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 3).toWellFormed()}...`;
}
