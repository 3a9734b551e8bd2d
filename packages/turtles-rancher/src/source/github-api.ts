import { parseWith, Stalled, Waiting } from '@pentad/shared-runtime';
import type { HttpResponse } from '@pentad/shared-runtime/http';
import { timestamp, type Clock } from '@pentad/shared-runtime/time';
import * as z from 'zod';
import { INSTALLED, PREFLIGHT } from '../api/names.ts';
import { bearer, bodyOf, FETCH_FAILURE, get, jsonOf, type SourceContext } from './source.ts';

export const TOKEN_KEY = 'github-token';
export const INVALID_TOKEN = 'InvalidGithubTokenError';

const API = 'https://api.github.com/repos';
const PAGE_SIZE = 100;
const MAX_PAGES = 20;
const PAUSE = { shortestMs: 60_000, longestMs: 3_600_000 };

const releaseSchema = z.object({ assets: z.array(z.object({ id: z.int(), name: z.string() })) });
const releasesSchema = z.array(z.object({ tag_name: z.string(), draft: z.boolean().optional() }));

/** GitHub's REST API. It remembers a rate limit, so that no provider with the same token asks again too early. */
export class GitHubApi {
  readonly #clock: Clock;
  readonly #limits = new Map<string, { until: number; shown: string; times: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async tags(context: SourceContext, repository: string): Promise<string[]> {
    const tags = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const url = `${API}/${repository}/releases?per_page=${PAGE_SIZE}&page=${page}`;
      const subject = `the list of releases of ${repository}`;
      const releases = parseWith(releasesSchema, jsonOf(bodyOf(await this.#get(context, url), url), subject), subject);
      tags.push(...releases.filter(({ draft }) => !draft).map((release) => release.tag_name));
      // Only the tags are kept.
      context.share.clear();
      if (releases.length < PAGE_SIZE) break;
    }
    return tags;
  }

  /** `undefined` when there is no such release or file. */
  async asset(
    context: SourceContext,
    wanted: { repository: string; tag: string; file: string },
  ): Promise<Buffer | undefined> {
    const releases = `${API}/${wanted.repository}/releases`;
    const byTag = `${releases}/tags/${encodeURIComponent(wanted.tag)}`;
    const response = await this.#get(context, byTag);
    if (response.status === 404) return undefined;
    const { assets } = parseWith(releaseSchema, jsonOf(bodyOf(response, byTag), byTag), byTag);
    const asset = assets.find(({ name }) => name === wanted.file);
    if (!asset) return undefined;
    const byId = `${releases}/assets/${asset.id}`;
    return bodyOf(await this.#get(context, byId, 'application/octet-stream'), byId);
  }

  async #get(context: SourceContext, url: string, accept = 'application/vnd.github+json'): Promise<HttpResponse> {
    const token = context.variables.get(TOKEN_KEY) ?? '';
    this.#requireAllowance(token);
    const response = await get(context, url, { accept, ...bearer(token) });
    if (response.status === 401 && token) {
      const message = `GitHub rejects the token under the key ${TOKEN_KEY} of the config Secret`;
      throw new Stalled(INVALID_TOKEN, message, { conditions: [PREFLIGHT, INSTALLED] });
    }
    const now = this.#clock.date().getTime();
    const pauseMs = pauseAskedFor(response, now);
    if (pauseMs === undefined) this.#limits.delete(token);
    else {
      // GitHub asks for a longer wait each time that a limit is met again.
      const times = (this.#limits.get(token)?.times ?? 0) + 1;
      const waitMs = Math.min(Math.max(pauseMs, PAUSE.shortestMs * 2 ** (times - 1)), PAUSE.longestMs);
      this.#limits.set(token, { until: this.#clock.now() + waitMs, shown: timestamp(new Date(now + waitMs)), times });
    }
    this.#requireAllowance(token);
    return response;
  }

  #requireAllowance(token: string): void {
    const { until = -Infinity, shown = '' } = this.#limits.get(token) ?? {};
    const retryAfterMs = until - this.#clock.now();
    if (retryAfterMs <= 0) return;
    const advice = `set spec.version, or put a token under the key ${TOKEN_KEY} of the config Secret`;
    const message = `GitHub's rate limit holds until ${shown}: wait, ${advice}`;
    throw new Waiting(FETCH_FAILURE.reason, message, { retryAfterMs, severity: 'Warning', conditions: [INSTALLED] });
  }
}

/** A secondary limit may show only in the text, and the time of the reset is then that of the primary one. */
function pauseAskedFor({ status, headers, body }: HttpResponse, now: number): number | undefined {
  const isSpent = headers['x-ratelimit-remaining'] === '0';
  const isLimited = isSpent || headers['retry-after'] || /rate limit|abuse/i.test(body.subarray(0, 2000).toString());
  if (status !== 429 && !(status === 403 && isLimited)) return undefined;
  return Number(headers['retry-after']) * 1000 || (isSpent && Number(headers['x-ratelimit-reset']) * 1000 - now) || 0;
}
