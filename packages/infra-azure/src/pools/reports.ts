import { keyOf, type ObjectRef, type Watch } from '@pentad/shared-runtime';
import { jsonEqual } from '@pentad/shared-runtime/data';
import type { Seat } from './members.ts';

/** What a pool knows of one member's instance. */
export type Report = Pick<Seat, 'instance' | 'stale'>;

/** Passes each pool's one listing on to its members, so that these call Azure for nothing. */
export class Reports {
  readonly #byPool = new Map<string, Map<string, Report>>();
  #wake: (ref: ObjectRef) => void = () => undefined;

  /** Wakes a member whose report has changed. */
  readonly changes: Watch = (enqueue) => {
    this.#wake = (ref) => enqueue(ref, 'normal');
  };

  publish(pool: ObjectRef, seats: readonly Seat[]): void {
    const before = this.#byPool.get(keyOf(pool));
    const now = new Map<string, Report>();
    this.#byPool.set(keyOf(pool), now);
    for (const { member, instance, stale } of seats) {
      if (!member) continue;
      const { uid } = member.metadata;
      now.set(uid, { instance, stale });
      if (!jsonEqual(before?.get(uid), now.get(uid))) this.#wake(member.metadata);
    }
  }

  find(pool: ObjectRef, memberUid: string): Report | undefined {
    return this.#byPool.get(keyOf(pool))?.get(memberUid);
  }

  forget(key: string): void {
    this.#byPool.delete(key);
  }
}
