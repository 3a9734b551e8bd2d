import { keyOf } from '@pentad/shared-runtime';
import type { Terraform } from '../api/resources.ts';
import { memoOf, type StateMemo } from '../api/state-memo.ts';

/** What this process last saw of each object's state, which is later than the object's own memo once etcd goes back. */
export class LatestStates {
  readonly #seen = new Map<string, { uid: string; memo: StateMemo }>();

  /** Call it when the object's memo describes a state that has just been read. */
  remember(object: Terraform): void {
    const { metadata } = object;
    const memo = memoOf(object);
    if (memo) this.#seen.set(keyOf(metadata), { uid: metadata.uid, memo: { ...memo, unfinished: undefined } });
  }

  /** The memo that a restore of etcd has taken from the object, if one has. */
  lostMemoOf(object: Terraform): StateMemo | undefined {
    const { uid, memo } = this.#seen.get(keyOf(object.metadata)) ?? {};
    return uid === object.metadata.uid && memo?.version !== memoOf(object)?.version ? memo : undefined;
  }

  forget(key: string): void {
    this.#seen.delete(key);
  }
}
