// Bitbucket Cloud.
import { sha256 } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { ignoring, PAGE_SIZE, type HostApi } from './api.ts';
import type { Repository } from './repository.ts';

const PAGING = `pagelen=${PAGE_SIZE}`;
const STATES = { pending: 'INPROGRESS', success: 'SUCCESSFUL', failure: 'FAILED' };
const MAX_KEY_LENGTH = 40;

const uuidSchema = z.object({ uuid: z.string() }).transform(({ uuid }) => uuid);
const endSchema = z.object({
  branch: z.object({ name: z.string() }),
  commit: z.object({ hash: z.string() }).nullable(),
  repository: uuidSchema.nullable(),
});
const requestSchema = z
  .object({
    id: z.number(),
    state: z.string(),
    draft: z.boolean().default(false),
    source: endSchema,
    destination: endSchema,
  })
  .transform(({ id, state, draft, source, destination }) => ({
    number: id,
    isOpen: state === 'OPEN',
    isDraft: draft,
    isFork: !source.repository || source.repository !== destination.repository,
    baseBranch: destination.branch.name,
    headBranch: source.branch.name,
    headCommit: source.commit?.hash ?? '',
  }));
const commentSchema = z
  .object({
    id: z.number(),
    content: z.object({ raw: z.string().nullish() }),
    user: uuidSchema.nullish(),
    created_on: z.string(),
  })
  .transform(({ id, content, user, created_on }) => ({
    id,
    body: content.raw ?? '',
    author: user ?? '',
    createdAt: created_on,
  }));
const infoSchema = z
  .object({
    is_private: z.boolean(),
    mainbranch: z.object({ name: z.string() }),
    links: z.object({ html: z.object({ href: z.string() }) }),
  })
  .transform((info) => ({
    isPublic: !info.is_private,
    defaultBranch: info.mainbranch.name,
    url: info.links.html.href,
  }));
const sideSchema = z.object({ path: z.string() }).nullable();

export function bitbucketRepository(api: HostApi, path: string): Repository {
  const base = `/repositories/${path}`;
  const requests = `${base}/pullrequests`;
  return {
    maxCommentLength: 32_768,
    folds: false,
    info: () => api.get(base, infoSchema),
    self: () => api.get('/user', uuidSchema).catch(ignoring(401, 403)),
    openRequests: () => api.list(`${requests}?state=OPEN&${PAGING}`, requestSchema),
    request: (number) => api.get(`${requests}/${number}`, requestSchema),
    async changedFiles(number) {
      const files = await api.list(
        `${requests}/${number}/diffstat?${PAGING}`,
        z.object({ old: sideSchema, new: sideSchema }),
      );
      return files.flatMap((file) => [file.old?.path ?? [], file.new?.path ?? []].flat());
    },
    comments: (number) => api.list(`${requests}/${number}/comments?${PAGING}`, commentSchema),
    addComment: (number, raw) => api.write('POST', `${requests}/${number}/comments`, { content: { raw } }),
    editComment: (number, id, raw) => api.write('PUT', `${requests}/${number}/comments/${id}`, { content: { raw } }),
    async setStatus({ commit, name, state, description }) {
      const { url } = await api.get(base, infoSchema);
      const key = sha256(name).slice(0, MAX_KEY_LENGTH);
      return api.write('POST', `${base}/commit/${commit}/statuses/build`, {
        key,
        name,
        state: STATES[state],
        description,
        url,
      });
    },
    async mayWrite(author) {
      const query = new URLSearchParams({ q: `user.uuid=${JSON.stringify(author)}` }).toString();
      const permissions = `/workspaces/${path.replace('/', '/permissions/repositories/')}?${query}`;
      const found = await api.list(permissions, z.object({ permission: z.string(), user: uuidSchema }));
      return found.some(({ permission, user }) => user === author && permission !== 'read');
    },
  };
}
