// GitHub, GitHub Enterprise, and Gitea, whose API follows theirs.
import * as z from 'zod';
import { ignoring, PAGE_SIZE, type HostApi } from './api.ts';
import type { Repository } from './repository.ts';

const MAX_LISTED_FILES = 3000;
/** GitHub reads the first, and Gitea the second. */
const PAGING = `per_page=${PAGE_SIZE}&limit=${PAGE_SIZE}`;

const userSchema = z.object({ login: z.string() });
const branchSchema = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ id: z.number() }).nullable() });
const requestSchema = z
  .object({
    number: z.number(),
    state: z.string(),
    draft: z.boolean().default(false),
    head: branchSchema,
    base: branchSchema,
  })
  .transform(({ number, state, draft, head, base }) => ({
    number,
    isOpen: state === 'open',
    isDraft: draft,
    // On Gitea any reader can open a request with no fork, by a push to `refs/for/<branch>`. It has no branch.
    isFork: !head.repo || head.repo.id !== base.repo?.id || head.ref.startsWith('refs/pull/'),
    baseBranch: base.ref,
    headBranch: head.ref,
    headCommit: head.sha,
  }));
const commentSchema = z
  .object({ id: z.number(), body: z.string().nullish(), user: userSchema.nullable(), created_at: z.string() })
  .transform(({ id, body, user, created_at }) => ({
    id,
    body: body ?? '',
    author: user?.login ?? '',
    createdAt: created_at,
  }));
const infoSchema = z
  .object({ private: z.boolean(), default_branch: z.string(), html_url: z.string() })
  .transform((info) => ({ isPublic: !info.private, defaultBranch: info.default_branch, url: info.html_url }));
const fileSchema = z.object({ filename: z.string(), previous_filename: z.string().optional() });

export function githubRepository(api: HostApi, path: string): Repository {
  // Gitea may be served under a folder, which its repositories' URLs have too.
  const base = `/repos/${path.split('/').slice(-2).join('/')}`;
  return {
    maxCommentLength: 65_536,
    folds: true,
    info: () => api.get(base, infoSchema),
    self: async () => api.login.user?.() ?? (await api.get('/user', userSchema).catch(ignoring(403)))?.login,
    openRequests: () => api.list(`${base}/pulls?state=open&${PAGING}`, requestSchema),
    request: (number) => api.get(`${base}/pulls/${number}`, requestSchema),
    async changedFiles(number) {
      const files = await api.list(`${base}/pulls/${number}/files?${PAGING}`, fileSchema);
      return files.length < MAX_LISTED_FILES
        ? files.flatMap((file) => [file.filename, file.previous_filename ?? []].flat())
        : undefined;
    },
    comments: (number) => api.list(`${base}/issues/${number}/comments?${PAGING}`, commentSchema),
    addComment: (number, body) => api.write('POST', `${base}/issues/${number}/comments`, { body }),
    editComment: (_number, id, body) => api.write('PATCH', `${base}/issues/comments/${id}`, { body }),
    react: (_number, id) => api.write('POST', `${base}/issues/comments/${id}/reactions`, { content: 'eyes' }),
    setStatus: ({ commit, name, state, description }) =>
      api.write('POST', `${base}/statuses/${commit}`, { context: name, state, description }),
    async mayWrite(author) {
      const path = `${base}/collaborators/${encodeURIComponent(author)}/permission`;
      const reply = await api.get(path, z.object({ permission: z.string() })).catch(ignoring(404));
      return ['write', 'admin', 'owner'].includes(reply?.permission ?? '');
    },
  };
}
