import { randomUUID } from 'node:crypto';
import { KeyedLock } from '@pentad/shared-runtime/time';
import type { Comment, PullRequest, Repository, RepositoryInfo } from '../git-hosts/repository.ts';
import { isSameText, ownComment } from './comments.ts';
import type { Readings } from './readings.ts';

const RARELY_POLLS = 20;

/** A repository that several objects plan. They share each reading, so the host is asked once for each poll. */
export class PolledRepository {
  readonly host: Repository;
  readonly #id = randomUUID();
  readonly #readings: Readings;
  readonly #lock = new KeyedLock();

  constructor(host: Repository, readings: Readings) {
    this.host = host;
    this.#readings = readings;
  }

  /** At each poll, since a repository that has turned public must get no further values. */
  info(): Promise<RepositoryInfo> {
    return this.#read('info', 1, () => this.host.info());
  }

  openRequests(): Promise<PullRequest[]> {
    return this.#read('requests', 1, () => this.host.openRequests());
  }

  changedFiles({ number, headCommit }: PullRequest): Promise<string[] | undefined> {
    return this.#read(`files ${number} ${headCommit}`, RARELY_POLLS, () => this.host.changedFiles(number));
  }

  comments(number: number): Promise<Comment[]> {
    return this.#read(`comments ${number}`, 1, () => this.host.comments(number));
  }

  /** Makes the comment with this marker say `body`. One that is missing takes the place of `placeholder`, or is added. */
  publish(
    number: number,
    { marker, body, placeholder }: { marker: string; body: string; placeholder?: number },
  ): Promise<void> {
    return this.#lock.run(marker, async () => {
      const self = await this.#read('self', RARELY_POLLS, () => this.host.self());
      const known = ownComment(await this.comments(number), marker, self);
      if (known && isSameText(known.body, body)) return;
      try {
        // Not the shared reading, which may have begun before a comment whose reply was lost.
        const comments = known ? [known] : await this.host.comments(number);
        const isPlaceholder = ({ id, author }: Comment): boolean => id === placeholder && author === (self ?? author);
        const existing = ownComment(comments, marker, self) ?? comments.find(isPlaceholder);
        if (!existing) await this.host.addComment(number, body);
        else if (!isSameText(existing.body, body)) await this.host.editComment(number, existing.id, body);
      } finally {
        this.#readings.forget(`${this.#id} comments ${number}`);
      }
    });
  }

  /** For a comment that never changes, and so need not be looked at in each poll. */
  publishNotice(number: number, notice: { marker: string; body: string }): Promise<void> {
    return this.#read(notice.marker, RARELY_POLLS, () => this.publish(number, notice));
  }

  #read<T>(key: string, polls: number, read: () => Promise<T>): Promise<T> {
    return this.#readings.obtain(`${this.#id} ${key}`, polls, read);
  }
}
