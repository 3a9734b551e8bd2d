import { formatBytes, MIB } from '@pentad/shared-runtime/data';
import { unlessAbsent } from './error.ts';

const MAX_PAGES = 1000;
const MAX_LIST_BYTES = 32 * MIB;

interface Paged<T> {
  byPage(): AsyncIterable<T[]>;
}

/** The items of a list, which must come to an end. */
export async function* itemsOf<T>(list: Paged<T>): AsyncGenerator<T> {
  let [pages, bytes] = [0, 0];
  for await (const page of list.byPage()) {
    bytes += JSON.stringify(page).length;
    if (++pages > MAX_PAGES || bytes > MAX_LIST_BYTES) {
      throw new Error(`Azure's list has more than ${MAX_PAGES} pages or ${formatBytes(MAX_LIST_BYTES)}`);
    }
    yield* page;
  }
}

/** Empty if what would hold the items is not there. */
export async function listAll<T>(list: Paged<T>): Promise<T[]> {
  return (await unlessAbsent(Array.fromAsync(itemsOf(list)))) ?? [];
}
