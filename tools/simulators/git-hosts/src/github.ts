import { found, type Call, type Dialect } from './dialect.ts';
import { BOT, USERS, type Comment, type Request } from './repository.ts';

const REPO = '/repos/org/infra';
const MAX_LENGTH = 65_536;

const pull = ({ repository }: Call, { number, isOpen, isDraft, isFork, base, branch }: Request): object => ({
  number,
  state: isOpen ? 'open' : 'closed',
  draft: isDraft,
  head: { ref: branch, sha: repository.commitOf(branch), repo: { id: isFork ? 2 : 1 } },
  base: { ref: base, sha: repository.commitOf(base), repo: { id: 1 } },
});
const comment = ({ id, body, user, createdAt }: Comment): object => ({
  id,
  body,
  user: { login: user.name },
  created_at: createdAt,
});

export const GITHUB: Dialect = {
  apiPath: '/api/v3',
  pageSizeParameter: 'per_page',
  limited: (resetAt) => ({
    status: 403,
    headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(resetAt) },
  }),
  routes: {
    'GET /user': () => ({ login: BOT.name }),
    [`GET ${REPO}`]: ({ repository }) => ({
      private: !repository.isPublic,
      default_branch: 'main',
      html_url: 'https://git.invalid',
    }),
    [`GET ${REPO}/pulls`]: (call) =>
      call.repository.requests
        .filter(({ isOpen }) => isOpen || call.query.get('state') === 'all')
        .map((each) => pull(call, each)),
    [`GET ${REPO}/pulls/*`]: (call, number) => pull(call, call.request(number)),
    [`GET ${REPO}/pulls/*/files`]: (call, number) =>
      call
        .request(number)
        .changes.map(([from, filename]) => ({ filename, ...(from !== filename && { previous_filename: from }) })),
    [`GET ${REPO}/issues/*/comments`]: (call, number) => call.commentsOn(number).map(comment),
    [`POST ${REPO}/issues/*/comments`]: (call, number) => comment(call.addComment(number, call.body.body, MAX_LENGTH)),
    [`PATCH ${REPO}/issues/comments/*`]: (call, id) => comment(call.editComment(id, call.body.body, MAX_LENGTH)),
    [`POST ${REPO}/issues/comments/*/reactions`]: (call, id) => ({
      id: call.comment(id).reactions.push(String(call.body.content)),
    }),
    [`POST ${REPO}/statuses/*`]: (call, commit) =>
      call.setStatus(commit, { name: call.body.context, state: call.body.state }, [
        'error',
        'failure',
        'pending',
        'success',
      ]),
    [`GET ${REPO}/collaborators/*/permission`]: (_call, name) => ({
      permission: found(USERS.find((user) => user.name === name)).mayWrite ? 'write' : 'read',
    }),
  },
};
