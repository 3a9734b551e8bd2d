import { found, Refusal, type Call, type Dialect } from './dialect.ts';
import { BOT, USERS, type Comment, type Request } from './repository.ts';

const PROJECT = '/projects/org%2Finfra';
const REQUESTS = `${PROJECT}/merge_requests`;
const MAX_LENGTH = 1_000_000;

const request = ({ repository }: Call, { number, isOpen, isDraft, isFork, base, branch }: Request): object => ({
  ...{
    id: 9000 + number,
    iid: number,
    state: isOpen ? 'opened' : 'closed',
    draft: isDraft,
    sha: repository.commitOf(branch),
  },
  ...{ source_project_id: isFork ? 2 : 1, target_project_id: 1, source_branch: branch, target_branch: base },
});
const note = ({ id, body, user, createdAt }: Comment): object => ({
  id,
  body,
  author: { id: user.id },
  created_at: createdAt,
});

export const GITLAB: Dialect = {
  apiPath: '/api/v4',
  pageSizeParameter: 'per_page',
  oauthPath: '/oauth/token',
  limited: (resetAt) => ({ status: 429, headers: { 'ratelimit-reset': String(resetAt) } }),
  routes: {
    'GET /user': () => ({ id: BOT.id }),
    [`GET ${PROJECT}`]: ({ repository }) => ({
      visibility: repository.isPublic ? 'public' : 'private',
      default_branch: 'main',
      web_url: 'https://git.invalid',
    }),
    [`GET ${REQUESTS}`]: (call) =>
      call.repository.requests
        .filter(({ isOpen }) => isOpen || call.query.get('state') !== 'opened')
        .map((each) => request(call, each)),
    [`GET ${REQUESTS}/*`]: (call, number) => request(call, call.request(number)),
    [`GET ${REQUESTS}/*/diffs`]: (call, number) =>
      call.request(number).changes.map(([old_path, new_path]) => ({ old_path, new_path })),
    [`GET ${REQUESTS}/*/notes`](call, number) {
      const notes = call.commentsOn(number).map(note);
      return call.query.get('sort') === 'asc' ? notes : notes.reverse();
    },
    [`POST ${REQUESTS}/*/notes`]: (call, number) => note(call.addComment(number, call.body.body, MAX_LENGTH)),
    [`PUT ${REQUESTS}/*/notes/*`]: (call, _number, id) => note(call.editComment(id, call.body.body, MAX_LENGTH)),
    [`POST ${REQUESTS}/*/notes/*/award_emoji`]: (call, _number, id) => ({
      id: call.comment(id).reactions.push(String(call.body.name)),
    }),
    [`POST ${PROJECT}/statuses/*`](call, commit) {
      const { name, state } = call.body;
      const last = call.repository.statuses.findLast((each) => each.commit === commit && each.name === name);
      if (last?.state === state && ['pending', 'running'].includes(String(state)))
        throw new Refusal(400, 'Cannot transition status');
      return call.setStatus(commit, { name, state }, [
        'pending',
        'running',
        'success',
        'failed',
        'canceled',
        'skipped',
      ]);
    },
    [`GET ${PROJECT}/members/all/*`]: (_call, id) => ({
      access_level: found(USERS.find((user) => user.id === Number(id))).mayWrite ? 30 : 20,
    }),
  },
};
