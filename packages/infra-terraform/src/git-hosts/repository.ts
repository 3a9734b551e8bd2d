// What the branch planner needs of a Git host, whichever it is.

export const HOST_TYPES = ['github', 'gitlab', 'gitea', 'bitbucket'] as const;
export type HostType = (typeof HOST_TYPES)[number];

export interface PullRequest {
  number: number;
  isOpen: boolean;
  isFork: boolean;
  isDraft: boolean;
  baseBranch: string;
  headBranch: string;
  /** Bitbucket gives only its first 12 digits. */
  headCommit: string;
}

export interface Comment {
  id: number;
  body: string;
  /** As `Repository.self` and `Repository.mayWrite` name a user. */
  author: string;
  createdAt: string;
}

export interface CommitStatus {
  commit: string;
  /** A later status of this name replaces an earlier one. */
  name: string;
  state: 'pending' | 'success' | 'failure';
  description: string;
}

export interface RepositoryInfo {
  isPublic: boolean;
  defaultBranch: string;
  url: string;
}

/** A listing is whole, or it throws. */
export interface Repository {
  readonly maxCommentLength: number;
  /** Whether its comments can have `<details>`. */
  readonly folds: boolean;
  info(): Promise<RepositoryInfo>;
  /** The token's user. Some tokens may not ask for it. */
  self(): Promise<string | undefined>;
  openRequests(): Promise<PullRequest[]>;
  request(number: number): Promise<PullRequest>;
  /** With both paths of a renamed file. `undefined` when there are more than the host lists. */
  changedFiles(number: number): Promise<string[] | undefined>;
  comments(number: number): Promise<Comment[]>;
  addComment(number: number, body: string): Promise<unknown>;
  editComment(number: number, id: number, body: string): Promise<unknown>;
  /** Shows that a command was seen. */
  react?(number: number, id: number): Promise<unknown>;
  setStatus(status: CommitStatus): Promise<unknown>;
  mayWrite(author: string): Promise<boolean>;
}
