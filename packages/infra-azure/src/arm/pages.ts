import { formatBytes, MIB } from '@pentad/shared-runtime/data';
import { isAbsent, unlessAbsent } from './error.ts';

const MAX_PAGES = 1000;
const MAX_LIST_BYTES = 32 * MIB;
/** Every worker may hold a list at once. */
const MAX_KEPT_BYTES = 8 * MIB;
const MAX_START_BYTES = 4 * MIB;

interface Paged<T> {
  byPage(): AsyncIterable<T[]>;
}

/** The items of a list, which must come to an end. */
export async function* itemsOf<T>(list: Paged<T>): AsyncGenerator<T> {
  let [pages, bytes] = [0, 0];
  try {
    for await (const page of list.byPage()) {
      bytes += JSON.stringify(page).length;
      if (++pages > MAX_PAGES || bytes > MAX_LIST_BYTES) {
        throw new Error(`Azure's list has more than ${MAX_PAGES} pages or ${formatBytes(MAX_LIST_BYTES)}`);
      }
      yield* page;
    }
  } catch (cause) {
    // What has been seen must not pass for an empty list, whose holder may be deleted.
    throw pages > 0 && isAbsent(cause) ? new Error("Azure's list broke off", { cause }) : cause;
  }
}

/** What `keep` takes from each item. Empty if what would hold the items is not there. */
export async function listAll<T, Kept>(list: Paged<T>, keep: (item: T) => Kept[]): Promise<Kept[]> {
  let bytes = 0;
  const reading = Array.fromAsync(itemsOf(list), (item) => {
    const kept = keep(item);
    if ((bytes += JSON.stringify(kept).length) <= MAX_KEPT_BYTES) return kept;
    throw new Error(`Azure's list has more than ${formatBytes(MAX_KEPT_BYTES)} of names and tags`);
  });
  return (await unlessAbsent(reading))?.flat() ?? [];
}

/** As many of the first items as may be kept, for a caller that can do without the rest. */
export async function listStart<T>(list: Paged<T>): Promise<T[]> {
  let bytes = 0;
  async function* start(): AsyncGenerator<T> {
    for await (const item of itemsOf(list)) {
      if ((bytes += JSON.stringify(item).length) > MAX_START_BYTES) return;
      yield item;
    }
  }
  return (await unlessAbsent(Array.fromAsync(start()))) ?? [];
}
