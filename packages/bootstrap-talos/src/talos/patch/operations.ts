import {
  cloneJson,
  isJsonObject,
  isList,
  jsonEqual,
  ownValue,
  setOwnValue,
  type JsonObject,
} from '@pentad/shared-runtime/data';
import { TalosError } from '../error.ts';

/**
 * RFC 6902 as Talos bends it: `replace` may set a key that is absent, negative indexes count from the end, and `test`
 * takes an absent key for null. The libraries for the RFC refuse all three.
 */
export interface Operation {
  op: string;
  path: string;
  from?: string;
  value?: unknown;
}

/** A key of a mapping or a position in a list. */
interface Slot {
  exists: boolean;
  value: unknown;
  add(value: unknown): void;
  replace(value: unknown): void;
  remove(): void;
}

export function parsePointer(pointer: string): string[] {
  if (!pointer.startsWith('/')) throw new TalosError('a path must start with /');
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** Changes `root` in place, and answers the value that was written, if any. */
export function applyOperation(root: JsonObject, { op, path, from, value = null }: Operation): unknown {
  let written = value;
  if (op === 'move' || op === 'copy') {
    if (from === undefined) throw new TalosError(`${op} needs from, which only a list in strategicPatches can give`);
    const source = locate(root, from);
    if (!source.exists) throw new TalosError('from names nothing');
    written = source.value;
    if (op === 'move') source.remove();
  }
  switch (op) {
    case 'add':
    case 'move':
    case 'copy':
      locate(root, path).add(cloneJson(written));
      return written;
    case 'replace':
      locate(root, path).replace(cloneJson(written));
      return written;
    case 'remove':
      locate(root, path).remove();
      return undefined;
    case 'test':
      if (!jsonEqual(locate(root, path).value ?? null, value)) throw new TalosError('the value differs');
      return undefined;
    default:
      throw new TalosError('op must be add, remove, replace, move, copy or test');
  }
}

function locate(root: JsonObject, pointer: string): Slot {
  let container: unknown = root;
  let slot: Slot | undefined;
  for (const step of parsePointer(pointer)) {
    if (isList(container)) slot = listSlot(container, step);
    else slot = isJsonObject(container) ? keySlot(container, step) : undefined;
    container = slot?.value;
  }
  if (!slot) throw new TalosError('its parent is not set; add the parent with this value inside it');
  return slot;
}

function keySlot(object: JsonObject, key: string): Slot {
  const exists = Object.hasOwn(object, key);
  const set = (value: unknown): void => setOwnValue(object, key, value);
  const remove = (): void => {
    if (!exists) throw new TalosError('there is nothing to remove');
    delete object[key];
  };
  return { exists, value: ownValue(object, key), add: set, replace: set, remove };
}

function listSlot(list: unknown[], step: string): Slot {
  if (!/^(?:-|[-+]?\d+)$/.test(step)) throw new TalosError('a position in a list must be a number or -');
  const index = step === '-' ? list.length : Number(step);
  const position = (length: number): number => {
    if (index < -length || index >= length) throw new TalosError(`the list has only ${list.length} items`);
    return index < 0 ? index + length : index;
  };
  return {
    exists: list.at(index) !== undefined,
    value: list.at(index),
    add: (value) => void list.splice(position(list.length + 1), 0, value),
    replace: (value) => void list.splice(position(list.length), 1, value),
    remove: () => void list.splice(position(list.length), 1),
  };
}
