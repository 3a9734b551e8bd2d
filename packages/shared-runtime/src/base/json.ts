export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

/** Reads a key without falling through to the prototype, since keys such as `constructor` come from users. */
export function ownValue(object: JsonObject, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Writes a key as data, even when it is `__proto__`. */
export function setOwnValue(object: JsonObject, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** `undefined` for text that is not JSON. The parser's own error would quote the text, which may be secret. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A deep, mutable copy. Keys whose value is `undefined` are left out. */
export function cloneJson<T>(value: T): T {
  if (isList(value)) return value.map(cloneJson) as T;
  if (!isJsonObject(value)) return value;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    if (value[key] !== undefined) setOwnValue(copy, key, cloneJson(value[key]));
  }
  return copy as T;
}

export function freezeJson<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  for (const child of Object.values(value)) freezeJson(child);
  return Object.freeze(value);
}

/** Deep equality in which key order is ignored and `undefined` equals absent. */
export function jsonEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => jsonEqual(item, b[index]));
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  return (
    Object.keys(a).every((key) => jsonEqual(a[key], ownValue(b, key))) &&
    Object.keys(b).every((key) => b[key] === undefined || Object.hasOwn(a, key))
  );
}

export function valueAt(root: unknown, path: readonly string[]): unknown {
  return path.reduce((value, key) => (isJsonObject(value) ? ownValue(value, key) : undefined), root);
}

/** The text at a dotted path. An empty one counts as none, since Go stores an unset text so. */
export function textAt(root: unknown, path: string): string | undefined {
  const value = valueAt(root, path.split('.'));
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Sets a nested value, making the objects on the way. */
export function setValueAt(root: object, path: readonly string[], value: unknown): void {
  const [key, ...rest] = path;
  if (key === undefined) return;
  const parent = root as JsonObject;
  if (rest.length === 0) {
    setOwnValue(parent, key, value);
    return;
  }
  const existing = ownValue(parent, key);
  const child = isJsonObject(existing) ? existing : {};
  setOwnValue(parent, key, child);
  setValueAt(child, rest, value);
}

/** Spells a path as Kubernetes does in messages: `spec.subnets[0].name`. */
export function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index === 0 ? '' : '.'}${String(step)}`))
    .join('');
}
