import type { JsonObject } from '@pentad/shared-runtime/data';
import { BOT, type Comment, type Repository, type Request } from './repository.ts';

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** One call. A route answers with JSON, and a list in it is paged. */
export class Call {
  readonly repository: Repository;
  readonly query: URLSearchParams;
  readonly body: JsonObject;

  constructor(repository: Repository, query: URLSearchParams, body: JsonObject) {
    this.repository = repository;
    this.query = query;
    this.body = body;
  }

  request(number: string | undefined): Request {
    return found(this.repository.requests.find((each) => each.number === Number(number)));
  }

  comment(id: string | undefined): Comment {
    return found(this.repository.comments.find((each) => each.id === Number(id)));
  }

  commentsOn(number: string | undefined): Comment[] {
    return this.repository.comments.filter(({ request }) => request === this.request(number).number);
  }

  addComment(number: string | undefined, text: unknown, maxLength: number): Comment {
    return this.repository.comment(this.request(number).number, BOT.name, checked(text, maxLength));
  }

  editComment(id: string | undefined, text: unknown, maxLength: number): Comment {
    if (this.comment(id).user !== BOT) throw new Refusal(403, 'Forbidden');
    return Object.assign(this.comment(id), { body: checked(text, maxLength) });
  }

  setStatus(commit: string | undefined, { name, state }: { name: unknown; state: unknown }, states: string[]): object {
    if (!states.includes(String(state))) throw new Refusal(422, 'The state is not valid');
    this.repository.statuses.push({ commit: commit ?? '', name: String(name), state: String(state) });
    return {};
  }
}

export function found<T>(value: T | undefined): T {
  if (value === undefined) throw new Refusal(404, 'Not Found');
  return value;
}

function checked(text: unknown, maxLength: number): string {
  if (typeof text !== 'string' || text === '' || text.length > maxLength)
    throw new Refusal(422, 'The body is not valid');
  return text;
}

export interface Dialect {
  apiPath: string;
  /** By method and path, in which each `*` matches one part. */
  routes: Record<string, (call: Call, ...parts: string[]) => object>;
  pageSizeParameter: string;
  /** A list is `values` beside `next`, and there are no ETags. */
  wrapsLists?: boolean;
  /** Where a refresh token is exchanged, if anywhere. */
  oauthPath?: string;
  limited(resetAt: number): { status: number; headers: Record<string, string> };
}
