import { valueAt } from '@pentad/shared-runtime/data';
import { Refusal, type Call, type Dialect } from './dialect.ts';
import { BOT, USERS, type Comment, type Request, type User } from './repository.ts';

const REPO = '/repositories/org/infra';
const REQUESTS = `${REPO}/pullrequests`;
const MAX_LENGTH = 32_768;

const account = ({ id }: User): { uuid: string } => ({ uuid: `{user-${id}}` });
const end = ({ repository }: Call, name: string, uuid: string): object => ({
  branch: { name },
  commit: { hash: repository.commitOf(name).slice(0, 12) },
  repository: { uuid },
});
const request = (call: Call, { number, isOpen, isDraft, isFork, base, branch }: Request): object => ({
  ...{ id: number, state: isOpen ? 'OPEN' : 'DECLINED', draft: isDraft },
  source: end(call, branch, isFork ? '{fork}' : '{base}'),
  destination: end(call, base, '{base}'),
});
const comment = ({ id, body, user, createdAt }: Comment): object => ({
  id,
  content: { raw: body },
  user: account(user),
  created_on: createdAt,
});
const textOf = ({ body }: Call): unknown => valueAt(body, ['content', 'raw']);

export const BITBUCKET: Dialect = {
  apiPath: '/2.0',
  pageSizeParameter: 'pagelen',
  wrapsLists: true,
  oauthPath: '/site/oauth2/access_token',
  limited: (resetAt) => ({ status: 429, headers: { 'retry-after': String(Math.ceil(resetAt - Date.now() / 1000)) } }),
  routes: {
    'GET /user': () => account(BOT),
    [`GET ${REPO}`]: ({ repository }) => ({
      is_private: !repository.isPublic,
      mainbranch: { name: 'main' },
      links: { html: { href: 'https://git.invalid' } },
    }),
    [`GET ${REQUESTS}`]: (call) =>
      call.repository.requests.filter(({ isOpen }) => isOpen).map((each) => request(call, each)),
    [`GET ${REQUESTS}/*`]: (call, number) => request(call, call.request(number)),
    [`GET ${REQUESTS}/*/diffstat`]: (call, number) =>
      call.request(number).changes.map(([from, to]) => ({ old: { path: from }, new: { path: to } })),
    [`GET ${REQUESTS}/*/comments`]: (call, number) => call.commentsOn(number).map(comment),
    [`POST ${REQUESTS}/*/comments`]: (call, number) => comment(call.addComment(number, textOf(call), MAX_LENGTH)),
    [`PUT ${REQUESTS}/*/comments/*`]: (call, _number, id) => comment(call.editComment(id, textOf(call), MAX_LENGTH)),
    [`POST ${REPO}/commit/*/statuses/build`](call, commit) {
      const { key, url, name, state } = call.body;
      if (typeof key !== 'string' || key.length > 40 || !url) throw new Refusal(400, 'A status needs a key and a URL');
      return call.setStatus(commit, { name, state }, ['INPROGRESS', 'SUCCESSFUL', 'FAILED', 'STOPPED']);
    },
    'GET /workspaces/org/permissions/repositories/infra': ({ query }) =>
      USERS.filter((user) => query.get('q')?.includes(account(user).uuid) ?? true).map((user) => ({
        user: account(user),
        permission: user.mayWrite ? 'write' : 'read',
      })),
  },
};
