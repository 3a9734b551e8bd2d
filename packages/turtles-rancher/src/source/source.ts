import { Stalled } from '@pentad/shared-runtime';
import { parseBoundedJson } from '@pentad/shared-runtime/data';
import type { HttpClient, HttpResponse } from '@pentad/shared-runtime/http';
import semver from 'semver';
import { INSTALLED } from '../api/names.ts';
import { sendWithin, type Share } from '../budget.ts';
import { MAX_BUNDLE_BYTES, type Variables } from '../render/substitute.ts';

export const METADATA_FILE = 'metadata.yaml';
export const FETCH_FAILURE = {
  reason: 'ComponentsFetchError',
  message: 'Cannot get the components',
  conditions: [INSTALLED],
};

const TIMEOUT_MS = 120_000;
/** A page of GitHub's releases, each with a hundred files, has about 400,000. */
const MAX_JSON_VALUES = 1_000_000;

/** The two files of one version of a provider. */
export interface ReleaseFiles {
  metadata: string;
  components: string;
}

/** Somewhere outside the cluster that has releases. */
export interface RemoteSource {
  defaultVersion(): Promise<string> | string;
  /** Changes exactly when this version would come from somewhere else. */
  address(version: string): string;
  download(version: string): Promise<ReleaseFiles>;
}

export interface SourceContext {
  http: HttpClient;
  signal: AbortSignal;
  /** Counts each reply. */
  share: Share;
  /** The config Secret, which holds the tokens. */
  variables: Variables;
}

/** For what trying again at once cannot fix. */
export function unavailable(message: string, cause?: unknown): Stalled {
  return new Stalled(FETCH_FAILURE.reason, message, { cause, conditions: FETCH_FAILURE.conditions });
}

export function needsVersion(source: string): Stalled {
  return unavailable(`${source} names no version: set spec.version`);
}

/** `v1.2.3`, with any suffixes, and nothing around it. */
export function isVersion(text: string): boolean {
  return /^v\S+$/.test(text) && semver.valid(text) !== null;
}

/** The version that `<base>/<version>/<file>` names, if it names one. */
export function versionIn(url: string): string | undefined {
  const segment = URL.parse(url)?.pathname.split('/').at(-2)?.replace(/%2B/i, '+') ?? '';
  return isVersion(segment) ? segment : undefined;
}

export function bearer(token: string | undefined): Record<string, string> {
  return token?.trim() ? { authorization: `Bearer ${token.trim()}` } : {};
}

/** For messages: credentials and a query string are left out. */
export function shown(url: string | URL): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

export function get(
  context: SourceContext,
  url: string | URL,
  headers?: Record<string, string>,
): Promise<HttpResponse> {
  const { http, signal, share } = context;
  const limits = { timeoutMs: TIMEOUT_MS, maxBytes: MAX_BUNDLE_BYTES };
  return sendWithin(share, http, { url: String(url), subject: shown(url), headers, signal, ...limits });
}

/** An error page is never taken for the file. */
export function bodyOf({ status, body }: HttpResponse, url: string | URL): Buffer {
  if (status === 200) return body;
  const message = `${shown(url)} answered ${status}`;
  if (status === 404) throw unavailable(`${message}: check the address and spec.version`);
  if (status === 401 || status === 403) throw unavailable(`${message}: check the login or token in the config Secret`);
  throw new Error(message);
}

export function jsonOf(body: Buffer, subject: string): unknown {
  return parseBoundedJson(body.toString(), { subject, maxValues: MAX_JSON_VALUES });
}
