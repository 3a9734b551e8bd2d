import { isIP } from 'node:net';
import { valueAt } from '@pentad/shared-runtime/data';
import { isPrefix } from '../validate/checks.ts';
import { resolveBoolean, resolveScalar } from '../yaml/scalars.ts';
import { always, map, replaced, type ScalarType } from './types.ts';

function textThat(expected: string, fits: (text: string) => boolean): ScalarType {
  return { form: 'scalar', expected, zero: '', read: ({ text }) => (text === '' || fits(text) ? text : undefined) };
}

function integer(min: number, max: number): ScalarType {
  return {
    form: 'scalar',
    expected: `a whole number${max < Number.MAX_SAFE_INTEGER ? ` from ${min} to ${max}` : ''}, without quotes`,
    zero: 0,
    read(node) {
      const value = resolveScalar(node);
      return typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max ? value : undefined;
    },
  };
}

/** For sets that cannot grow. Other enumerations are checked in the finished config. */
export function choice(values: string[], zero = ''): ScalarType {
  return {
    form: 'scalar',
    expected: `one of ${values.join(', ')}`,
    zero,
    read: ({ text }) => values.find((value) => value === text.toLowerCase()),
  };
}

export const text = textThat('text', () => true);
export const flag: ScalarType = { form: 'scalar', expected: 'true or false', read: resolveBoolean };
export const int = integer(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
export const uint8 = integer(0, 0xff);
export const uint16 = integer(0, 0xffff);
export const uint32 = integer(0, 0xffff_ffff);
export const address = textThat('an IP address', (value) => isIP(value) !== 0);
export const prefix = textThat('an IP address with a prefix length', isPrefix);
export const size = textThat('a size such as 10GiB', (value) => /^-?[\d.,]+ ?(?:%|(?:[kmgtpe]i?)?b?)$/i.test(value));
export const addressAndPort = textThat('an IP address and a port', (value) => {
  const [, v6 = '', v4 = '', port] = /^(?:\[(.*)\]|(.*)):(\d+)$/.exec(value) ?? [];
  return (isIP(v6) === 6 || isIP(v4) === 4) && Number(port) <= 0xffff;
});
export const duration: ScalarType = {
  ...text,
  expected: 'a duration with a unit, such as 90s',
  read(node) {
    if (!/^[-+]?(?:0|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|us|µs|ms|s|m|h))+)$/.test(node.text)) return undefined;
    if (typeof resolveScalar(node) === 'number') return undefined;
    return /[1-9]/.test(node.text) ? node.text : '';
  },
};
export const base64 = textThat('base64', (value) => {
  const joined = value.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(joined);
});
export const portRange: ScalarType = {
  ...text,
  expected: 'a port or a range such as 80-90',
  read(node) {
    const ports = /^(\d+)(?:\s*-\s*(\d+))?$/.test(node.text) ? node.text.split('-').map(Number) : [];
    if (ports.length === 0 || ports.some((port) => port > 0xffff)) return undefined;
    return ports.length === 1 ? ports[0] : node.text;
  },
};

export const textMap = map(text);
export const extraArgs = map(replaced({ ...text, expected: 'text or a list of text', orList: true }));
export const encodedPair = replaced({ crt: always(base64), key: always(base64) });
export const pemPair = { cert: text, key: text };

/** Identifies the items of a list by one field. */
export function by(field: string): (item: unknown) => string {
  return (item) => JSON.stringify(valueAt(item, [field]) || '');
}
