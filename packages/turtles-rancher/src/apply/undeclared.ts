import { cloneJson, isJsonObject, isList, tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import type { Manifest } from '../render/manifest.ts';

const UNDECLARED = /(?:^|\s)(\.\S+): field not declared in schema/g;

/** The object less the fields that the API server's refusal names, such as `.spec.containers[name="a"].fsGroup`. */
export function withoutUndeclaredFields(original: Manifest, refusal: string): { object: Manifest; dropped: string[] } {
  const paths = [...refusal.matchAll(UNDECLARED)].flatMap(([, path]) => path ?? []);
  const object = paths.length > 0 ? cloneJson(original) : original;
  return { object, dropped: paths.filter((path) => removeAt(object, path)) };
}

/** A name may hold dots, so each key that the path could go on with is tried. */
function removeAt(value: unknown, path: string): boolean {
  if (isList(value)) {
    const [, selector = '', rest = ''] = /^\[(.*?)\]([.[].*)$/.exec(path) ?? [];
    return value.some((item, index) => isSelected(selector, item, index) && removeAt(item, rest));
  }
  if (!isJsonObject(value)) return false;
  if (Object.hasOwn(value, path.slice(1))) return delete value[path.slice(1)];
  return Object.keys(value).some(
    (key) => path.startsWith(`.${key}`) && removeAt(value[key], path.slice(key.length + 1)),
  );
}

/** The server may name a key that it has filled in itself, such as a port's protocol. */
function isSelected(selector: string, item: unknown, index: number): boolean {
  if (/^\d+$/.test(selector)) return Number(selector) === index;
  const pairs = [...selector.matchAll(/(\w+)=("[^"]*"|[^,]*)/g)];
  return (
    pairs.length > 0 &&
    pairs.every(([, key = '', text = '']) => [undefined, tryParseJson(text)].includes(valueAt(item, [key])))
  );
}
