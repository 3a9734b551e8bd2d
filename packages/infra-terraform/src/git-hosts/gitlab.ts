import * as z from 'zod';
import { ignoring, PAGE_SIZE, type HostApi } from './api.ts';
import type { Repository } from './repository.ts';

const DEVELOPER = 30;
/** An instance's default for the files of one diff. */
const MAX_LISTED_FILES = 1000;
const PAGING = `per_page=${PAGE_SIZE}`;
const STATES = { pending: 'running', success: 'success', failure: 'failed' };

const userSchema = z.object({ id: z.number() }).transform(({ id }) => String(id));
const requestSchema = z
  .object({
    iid: z.number(),
    state: z.string(),
    draft: z.boolean().default(false),
    source_project_id: z.number().nullable(),
    target_project_id: z.number(),
    source_branch: z.string(),
    target_branch: z.string(),
    sha: z.string().nullable(),
  })
  .transform((request) => ({
    number: request.iid,
    isOpen: request.state === 'opened',
    isDraft: request.draft,
    isFork: request.source_project_id !== request.target_project_id,
    baseBranch: request.target_branch,
    headBranch: request.source_branch,
    headCommit: request.sha ?? '',
  }));
const noteSchema = z
  .object({ id: z.number(), body: z.string(), author: userSchema, created_at: z.string() })
  .transform(({ created_at, ...note }) => ({ ...note, createdAt: created_at }));
const infoSchema = z
  .object({ visibility: z.string().default('public'), default_branch: z.string(), web_url: z.string() })
  .transform((info) => ({
    isPublic: info.visibility === 'public',
    defaultBranch: info.default_branch,
    url: info.web_url,
  }));
const diffSchema = z.object({ old_path: z.string(), new_path: z.string() });

export function gitlabRepository(api: HostApi, path: string): Repository {
  const base = `/projects/${encodeURIComponent(path)}`;
  const requests = `${base}/merge_requests`;
  return {
    maxCommentLength: 250_000,
    folds: true,
    info: () => api.get(base, infoSchema),
    self: () => api.get('/user', userSchema).catch(ignoring(403)),
    openRequests: () => api.list(`${requests}?state=opened&${PAGING}`, requestSchema),
    request: (number) => api.get(`${requests}/${number}`, requestSchema),
    async changedFiles(number) {
      const diffs = await api.list(`${requests}/${number}/diffs?${PAGING}`, diffSchema);
      return diffs.length < MAX_LISTED_FILES ? diffs.flatMap((diff) => [diff.old_path, diff.new_path]) : undefined;
    },
    comments: (number) => api.list(`${requests}/${number}/notes?sort=asc&${PAGING}`, noteSchema),
    addComment: (number, body) => api.write('POST', `${requests}/${number}/notes`, { body }),
    editComment: (number, id, body) => api.write('PUT', `${requests}/${number}/notes/${id}`, { body }),
    react: (number, id) => api.write('POST', `${requests}/${number}/notes/${id}/award_emoji`, { name: 'eyes' }),
    setStatus: ({ commit, name, state, description }) =>
      api
        .write('POST', `${base}/statuses/${commit}`, { name, state: STATES[state], description })
        // GitLab refuses to set a status to running that already is.
        .catch(state === 'pending' ? ignoring(400) : ignoring()),
    async mayWrite(author) {
      const member = await api
        .get(`${base}/members/all/${author}`, z.object({ access_level: z.number() }))
        .catch(ignoring(404));
      return (member?.access_level ?? 0) >= DEVELOPER;
    },
  };
}
