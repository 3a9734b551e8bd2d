import { createHash } from 'node:crypto';

export interface User {
  id: number;
  name: string;
  mayWrite: boolean;
}

export interface Request {
  number: number;
  isOpen: boolean;
  isFork: boolean;
  isDraft: boolean;
  base: string;
  branch: string;
  /** Each file's former path and its present one. */
  changes: [string, string][];
}

export interface Comment {
  id: number;
  request: number;
  user: User;
  body: string;
  createdAt: string;
  reactions: string[];
}

export const BOT: User = { id: 1, name: 'planner', mayWrite: true };
export const USERS = [BOT, { id: 2, name: 'writer', mayWrite: true }, { id: 3, name: 'reader', mayWrite: false }];

export class Repository {
  isPublic = false;
  readonly branches = new Map<string, { commit: string; files: Record<string, string> }>();
  readonly requests: Request[] = [];
  readonly comments: Comment[] = [];
  readonly statuses: { commit: string; name: string; state: string }[] = [];
  #lastCommentId = 100;

  push(branch: string, files: Record<string, string>): string {
    const commit = createHash('sha1')
      .update(JSON.stringify([branch, this.commitOf(branch), files]))
      .digest('hex');
    this.branches.set(branch, { commit, files });
    return commit;
  }

  commitOf(branch: string): string {
    return this.branches.get(branch)?.commit ?? '0'.repeat(40);
  }

  open(branch: string, details: Partial<Request> = {}): Request {
    const changes = Object.keys(this.branches.get(branch)?.files ?? {}).map((file): [string, string] => [file, file]);
    const usual = { isOpen: true, isFork: false, isDraft: false, base: 'main', changes };
    const request = { ...usual, number: this.requests.length + 1, branch, ...details };
    this.requests.push(request);
    return request;
  }

  comment(request: number, name: string, body: string): Comment {
    const user = USERS.find((each) => each.name === name) ?? BOT;
    const comment = {
      id: ++this.#lastCommentId,
      request,
      user,
      body,
      createdAt: new Date().toISOString(),
      reactions: [],
    };
    this.comments.push(comment);
    return comment;
  }
}
