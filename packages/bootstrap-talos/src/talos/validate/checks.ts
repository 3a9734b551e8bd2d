import { isIP } from 'node:net';
import { isJsonObject, isList, valueAt } from '@pentad/shared-runtime/data';

/** Answers what is wrong with a value that is present, and never quotes it. */
export type Check = (value: unknown) => string | undefined;

/** Keys are dotted paths, in which `*` stands for each item or entry. The empty path is the document. */
export type Rules = Record<string, Check | Check[]>;

export function isSet(value: unknown): boolean {
  if (isList(value)) return value.length > 0;
  return value !== undefined && value !== null && value !== '' && value !== 0;
}

export const field = (value: unknown, path: string): unknown => valueAt(value, path.split('.'));

function text(expected: string, fits: (value: string) => boolean): Check {
  return (value) => (typeof value !== 'string' || fits(value) ? undefined : `must be ${expected}`);
}

/** For the few fields that Talos writes even when they are not set. */
export function orEmpty(check: Check): Check {
  return (value) => (value === '' ? undefined : check(value));
}

export function matching(expected: string, pattern: RegExp): Check {
  return text(expected, (value) => pattern.test(value));
}

export function oneOf(...values: string[]): Check {
  return text(`one of ${values.join(', ')}`, (value) =>
    values.some((each) => each.toLowerCase() === value.toLowerCase()),
  );
}

export function exactly(...values: string[]): Check {
  return text(`one of ${values.join(', ')}`, (value) => values.includes(value));
}

export function between(min: number, max: number): Check {
  return (value) =>
    typeof value === 'number' && (value < min || value > max) ? `must be from ${min} to ${max}` : undefined;
}

export function needs(...paths: string[]): Check {
  return (value) => {
    const missing = paths.find((path) => !isSet(field(value, path)));
    return missing === undefined ? undefined : `needs ${missing}`;
  };
}

export function needsAny(...paths: string[]): Check {
  return (value) => (paths.some((path) => isSet(field(value, path))) ? undefined : `needs one of ${paths.join(', ')}`);
}

export function atMostOne(...paths: string[]): Check {
  return (value) => {
    const set = paths.filter((path) => isSet(field(value, path)) && field(value, path) !== false);
    return set.length > 1 ? `cannot have both ${set.slice(0, 2).join(' and ')}` : undefined;
  };
}

export function without(why: string, ...keys: string[]): Check {
  return (value) => {
    const found = keys.find((key) => isSet(field(value, key)) && field(value, key) !== false);
    return found === undefined ? undefined : `cannot have ${found}${why && ` ${why}`}`;
  };
}

export function when(holds: (value: unknown) => boolean, check: Check): Check {
  return (value) => (holds(value) ? check(value) : undefined);
}

export const is =
  (path: string, ...values: unknown[]) =>
  (value: unknown): boolean =>
    values.includes(field(value, path));

export const has =
  (path: string) =>
  (value: unknown): boolean =>
    isSet(field(value, path));

export function uniqueBy(key: string): Check {
  return (list) => {
    const keys = isList(list) ? list.map((item) => field(item, key) ?? 0) : [];
    return new Set(keys).size < keys.length ? `has two items with the same ${key}` : undefined;
  };
}

export function keys(check: Check): Check {
  return (map) => {
    const problem = Object.keys(isJsonObject(map) ? map : {})
      .map(check)
      .find(Boolean);
    return problem && `each key ${problem}`;
  };
}

export function isPrefix(value: string): boolean {
  const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(value) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

export const address = text('an IP address', (value) => isIP(value) !== 0);
export const prefix = text('a network such as 10.0.0.0/8', isPrefix);
export const addressOrPrefix = text(
  'an IP address, with or without a prefix length',
  (value) => isIP(value) !== 0 || isPrefix(value),
);
export const subnetFilter: Check = (value) =>
  addressOrPrefix(typeof value === 'string' ? value.replace(/^!/, '') : value);
export const url = (...schemes: string[]): Check =>
  text(`a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}`, (value) => {
    const parsed = URL.parse(value);
    return schemes.includes(parsed?.protocol.slice(0, -1) ?? '') && Boolean(parsed?.hostname);
  });
export const hostAndPort = matching('a host and a port', /^(?:\[[^\]]+\]|[^:/]+):\d{1,5}$/);
export const wireGuardKey = matching('a WireGuard key', /^[A-Za-z\d+/]{43}=$/);
export const kubernetesImage = matching('an image with a tag such as v1.34.3', /:v\d+(?:\.\d+){0,2}(?:[-+@].*)?$/);
export const pem = matching('PEM', /-----BEGIN [A-Z\d ]+-----[^]+-----END /);
export const absolutePath = matching('an absolute path', /^\//);
export const dnsName = matching('a DNS name', /^\w[\w-]{0,62}(?:\.\w[\w-]{0,62})*\.?$/);

const LABEL_NAME = '[A-Za-z\\d](?:[\\w.-]{0,61}[A-Za-z\\d])?';
export const labelKey = matching(
  'a Kubernetes label name',
  new RegExp(`^(?:[a-z\\d](?:[a-z\\d.-]{0,251}[a-z\\d])?/)?${LABEL_NAME}$`),
);
export const labelValue = orEmpty(matching('a Kubernetes label value', new RegExp(`^${LABEL_NAME}$`)));
export const taint = matching(
  'NoSchedule, PreferNoSchedule or NoExecute, after an optional value and a colon',
  new RegExp(`^(?:(?:${LABEL_NAME})?:)?(?:NoSchedule|PreferNoSchedule|NoExecute)$`),
);
