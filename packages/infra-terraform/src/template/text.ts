// Sprig's functions that reshape words, paths and URLs, or encode text.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { asMap, asText, joined, onText, toNumber, type Functions } from './values.ts';

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
const ELLIPSIS = '...';
const AES_BLOCK = 16;

/** `HTTPServer` has two words, and so has `Floor3rd`, while `Bld4` is one. */
function joinWords(connector: string, text: string): string {
  return text
    .replace(/(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/gu, ' ')
    .replace(/(?<![\p{L}\p{N}])(\p{L}+)(?=\p{N}+\p{Ll})/gu, '$1 ')
    .replace(/[-_\s]/g, connector)
    .toLowerCase();
}

function camelcase(text: string): string {
  return text.replace(/[-_\s]?([^-_\s]+)/g, (match, word: string, at: number) => {
    const isFirst = /^[-_\s]*$/.test(text.slice(0, at));
    const rest = word
      .slice(1)
      .replace(/^\p{Lu}+/u, (capitals) => (/^\p{Lu}/u.test(word) ? capitals.toLowerCase() : capitals));
    return (isFirst ? match.slice(0, -word.length) : '') + word.charAt(0).toUpperCase() + rest;
  });
}

function abbreviate(text: string, { from, width }: { from: number; width: number }): string {
  if (text.length <= width) return text;
  const start = Math.min(from, text.length - (width - ELLIPSIS.length));
  if (start <= 4) return text.slice(0, width - ELLIPSIS.length) + ELLIPSIS;
  return ELLIPSIS + abbreviate(text.slice(start), { from: 0, width: width - ELLIPSIS.length });
}

function* linesOf(text: string, width: number, splitsWords: boolean): Generator<string> {
  let start = 0;
  while (text.length - start > width) {
    if (text[start] === ' ') {
      start++;
      continue;
    }
    const space = text.slice(start, start + width + 1).lastIndexOf(' ');
    const end = space >= 0 ? start + space : splitsWords ? start + width : text.indexOf(' ', start + width);
    if (end < 0) break;
    yield text.slice(start, end);
    start = text[end] === ' ' ? end + 1 : end;
  }
  yield text.slice(start);
}

function b32enc(text: string): string {
  const bits = Array.from(Buffer.from(text), (byte) => byte.toString(2).padStart(8, '0')).join('');
  const digits = bits.replace(/.{1,5}/g, (group) => BASE32.charAt(parseInt(group.padEnd(5, '0'), 2)));
  return digits.padEnd(Math.ceil(digits.length / 8) * 8, '=');
}

function b32dec(text: string): string {
  if (!/^[A-Z2-7]*=*$/.test(text)) throw new Error('the text is not base32');
  const bits = text.replace(/=+$/, '').replace(/./g, (digit) => BASE32.indexOf(digit).toString(2).padStart(5, '0'));
  return Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => parseInt(byte, 2))).toString();
}

function adler32(text: string): string {
  let [low, high] = [1, 0];
  for (const byte of Buffer.from(text)) high = (high + (low = (low + byte) % 65_521)) % 65_521;
  return String(high * 65_536 + low);
}

/** Sprig pads or cuts the password to the key's length. */
const aesKey = (password: string): Buffer => Buffer.concat([Buffer.from(password)], 32);

function encryptAes(password: string, text: string): string {
  const vector = randomBytes(AES_BLOCK);
  const cipher = createCipheriv('aes-256-cbc', aesKey(password), vector);
  return text && Buffer.concat([vector, cipher.update(text), cipher.final()]).toString('base64');
}

function decryptAes(password: string, text: string): string {
  if (text === '') return '';
  const bytes = Buffer.from(text, 'base64');
  const cipher = createDecipheriv('aes-256-cbc', aesKey(password), bytes.subarray(0, AES_BLOCK));
  return Buffer.concat([cipher.update(bytes.subarray(AES_BLOCK)), cipher.final()]).toString();
}

/** Not `URL`, which would normalize the parts. */
function urlParse(text: string): Record<string, string> {
  const [, scheme = '', userinfo = '', host, path = '', query = '', fragment = ''] =
    /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/(?:([^/?#]*)@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(text) ?? [];
  const isOpaque = scheme !== '' && host === undefined && !path.startsWith('/');
  return {
    ...{ scheme: scheme.toLowerCase(), userinfo, query, host: host ?? '', fragment: decodeURIComponent(fragment) },
    hostname: (host ?? '').replace(/:\d*$/, '').replace(/^\[(.*)\]$/, '$1'),
    path: isOpaque ? '' : decodeURIComponent(path),
    opaque: isOpaque ? path : '',
  };
}

function urlJoin(parts: unknown): string {
  const part = (name: string, before = '', after = ''): string => {
    const text = asText(asMap(parts)[name] ?? '');
    return text && before + text + after;
  };
  const authority = part('userinfo', '', '@') + part('host');
  const path = encodeURI(part('path')).replace(/[?#]/g, encodeURIComponent);
  const hasSlashes = authority !== '' || (part('scheme') !== '' && path !== '');
  const location = (hasSlashes ? `//${authority}` : '') + (authority && /^[^/]/.test(path) ? '/' : '') + path;
  return part('scheme', '', ':') + (part('opaque') || location) + part('query', '?') + encodeURI(part('fragment', '#'));
}

const clean = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, '');

const PATHS: Functions = {
  base: onText((path) => posix.basename(path) || (path === '' ? '.' : '/')),
  dir: onText((path) => clean(path.slice(0, path.lastIndexOf('/') + 1))),
  clean: onText(clean),
  ext: onText((path) => /\.[^./]*$/.exec(path)?.[0] ?? ''),
  isAbs: onText((path) => path.startsWith('/')),
};

const flipCase = (letter: string): string =>
  letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase();

export const TEXT: Functions = {
  ...PATHS,
  ...Object.fromEntries(Object.entries(PATHS).map(([name, work]) => [`os${name.replace(/^./, flipCase)}`, work])),
  snakecase: onText((text) => joinWords('_', text)),
  kebabcase: onText((text) => joinWords('-', text)),
  camelcase: onText(camelcase),
  swapcase: onText((text) => text.replace(/\p{L}/gu, flipCase)),
  untitle: onText((text) => text.replace(/(?<!\S)\S/gu, (letter) => letter.toLowerCase())),
  initials: onText((text) => text.match(/(?<!\S)\S/gu)?.join('') ?? ''),
  abbrev: (width, text) =>
    toNumber(width) < 4 ? asText(text) : abbreviate(asText(text), { from: 0, width: toNumber(width) }),
  abbrevboth(left, right, text) {
    const [from, width] = [toNumber(left), toNumber(right)];
    return width < (from > 0 ? 7 : 4) ? asText(text) : abbreviate(asText(text), { from, width });
  },
  wrap: (width, text) => joined(linesOf(asText(text), Math.max(1, toNumber(width)), false), '\n'),
  wrapWith: (width, separator, text) =>
    joined(linesOf(asText(text), Math.max(1, toNumber(width)), true), asText(separator) || '\n'),
  plural: (one, many, count) => (toNumber(count) === 1 ? one : many),
  hello: () => 'Hello!',
  b32enc: onText(b32enc),
  b32dec: onText(b32dec),
  adler32sum: onText(adler32),
  encryptAES: onText(encryptAes),
  decryptAES: onText(decryptAes),
  urlParse: onText(urlParse),
  urlJoin,
};
