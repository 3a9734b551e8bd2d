import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { BRACES, renderTemplate } from './render.ts';
import { SPRIG } from './sprig.ts';

const quoted = (values) => values.map((value) => JSON.stringify(value));
const pieces = ['a', 'my', 'Name', 'HTTP', 'Server', '2', '3rd', ' ', ' ', '_', '-', '.', 'x y'];
const phrase = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => JSON.stringify(parts.join('')));
const item = fc.constantFrom('1', '2', '0', '"a"', '"b"', '""', 'true');
const listOf = (items) => fc.array(items, { maxLength: 4 }).map((each) => `(list ${each.join(' ')})`);
const key = fc.constantFrom('"a"', '"b"', '"c"');
const mapOf = (values) =>
  fc.array(fc.tuple(key, values), { maxLength: 3 }).map((pairs) => `(dict ${pairs.flat().join(' ')})`);
const among = (...texts) => fc.constantFrom(...quoted(texts));

/** Arguments as a template writes them, by a letter each. */
const ARGUMENTS = {
  s: phrase,
  w: among('a', 'my', ' ', '-', 'Name'),
  n: fc.integer({ min: 1, max: 12 }).map(String),
  i: fc.integer({ min: -9, max: 12 }).map(String),
  0: fc.constant('0'),
  f: fc.integer({ min: -999, max: 999 }).map((value) => String((value || 1) / 100)),
  d: fc.constantFrom('2', '4', '0.5', '-5'),
  b: fc.boolean().map(String),
  x: item,
  v: fc.oneof(item, listOf(item), mapOf(item)),
  y: fc.oneof(phrase, listOf(item), mapOf(item), fc.constant('true')),
  l: listOf(item),
  k: key,
  m: mapOf(item),
  M: mapOf(mapOf(fc.constantFrom('1', '2', '"a"'))),
  p: fc.array(fc.constantFrom('/', 'a', 'b.tf', '..', '.'), { maxLength: 5 }).map((parts) => `"${parts.join('')}"`),
  r: among('[a-z]+', '(\\w)(\\d)', ' ', 'a*', '^.', 'x|_'),
  R: among('$1', '${1}x', '-', ''),
  j: among('{"a":[1,2]}', '"<"', '[true,null]'),
  o: among('0777', '12', '9', 'x'),
  T: among('string', 'bool', 'map', 'slice', '[]interface {}', 'map[string]interface {}'),
  V: among('1.2.3', 'v1.2', '0.2.5', '2.0.0', '1.3.0-beta.1+abc', '1.10.0'),
  C: among('^1.2', '~1.2.0', '>= 1.2, < 2', '!=1.2.3', '1.x || 2', '1.0 - 1.5', '>=1.2.0-0', '^0.2.1', '*', '>1.2'),
  u: among('https://me:pw@host:8080/a%20b?c=d#e', 'mailto:a@b', '/a/b', 'http://[::1]:80'),
  U: among('https://me:pw@host:8080/a%20b?c=d#e', 'mailto:a@b', '/a/b').map((url) => `(urlParse ${url})`),
  e: phrase.map((text) => `(b64enc ${text})`),
  E: phrase.map((text) => `(b32enc ${text})`),
  L: among('2006-01-02T15:04:05Z07:00', 'Mon Jan _2 3:04PM -0700', 'Monday, 02 January 06', '1/2 03:4:5.000 pm'),
  t: fc
    .date({ min: new Date(0), max: new Date(2e12), noInvalidDate: true })
    .map((date) => `(toDate "2006-01-02T15:04:05.000Z07:00" "${date.toISOString()}")`),
  z: among('UTC', 'Asia/Kolkata', 'America/New_York'),
  D: among('-1.5h', '90s', '800h', '2m', '30000h'),
  N: among('95', '0', '3600', '100000'),
  I: fc.constant('"02 Jan 06 3:04PM"'),
  J: among('29 Feb 24 1:05PM', '01 Dec 99 12:00AM'),
};

const SIGNATURES = {
  '': 'hello',
  s: `upper lower title untitle trim nospace initials swapcase snakecase kebabcase camelcase b64enc b32enc sha1sum
      sha256sum sha512sum adler32sum regexQuoteMeta`,
  ws: 'trimAll trimall trimPrefix trimSuffix contains hasPrefix hasSuffix split splitList',
  wws: 'replace',
  wis: 'splitn',
  ns: 'repeat indent nindent abbrev wrap',
  is: 'trunc',
  '0ns': 'substr',
  nns: 'abbrevboth',
  nws: 'wrapWith',
  wwn: 'plural',
  xx: 'quote squote cat list tuple',
  wl: 'join',
  rs: 'regexMatch regexFind mustRegexMatch mustRegexFind',
  rsR: 'regexReplaceAll regexReplaceAllLiteral mustRegexReplaceAll mustRegexReplaceAllLiteral',
  rsi: 'regexFindAll regexSplit mustRegexFindAll mustRegexSplit',
  e: 'b64dec',
  E: 'b32dec',
  v: 'empty toString toJson toPrettyJson toRawJson mustToJson mustToPrettyJson mustToRawJson deepCopy mustDeepCopy',
  vv: 'default coalesce all any deepEqual',
  vvb: 'ternary',
  y: 'kindOf typeOf',
  Ty: 'kindIs typeIs typeIsLike',
  j: 'mustFromJson',
  o: 'atoi toDecimal',
  i: 'add1 until seq',
  f: 'int int64 float64 floor ceil add1f',
  in: 'add sub mul div mod max min biggest seq',
  iii: 'untilStep seq',
  ff: 'addf subf mulf maxf minf',
  fd: 'divf',
  f0: 'round',
  l: `first last rest initial reverse uniq compact sortAlpha toStrings mustFirst mustLast mustRest mustInitial mustReverse
      mustUniq mustCompact mustSlice`,
  lx: 'append push prepend without mustAppend mustPush mustPrepend mustWithout',
  xl: 'has mustHas',
  ll: 'concat',
  nl: 'chunk mustChunk',
  kxkx: 'dict',
  mk: 'get hasKey unset pick omit',
  mkx: 'set',
  kmm: 'pluck',
  kkxM: 'dig',
  MM: 'merge mergeOverwrite mustMerge mustMergeOverwrite',
  mm: 'merge mergeOverwrite',
  p: 'base dir clean ext isAbs osBase osDir osClean osExt osIsAbs',
  CV: 'semverCompare',
  u: 'urlParse',
  U: 'urlJoin',
  Lt: 'date',
  Ltz: 'dateInZone date_in_zone',
  t: 'htmlDate unixEpoch',
  tz: 'htmlDateInZone',
  N: 'duration',
  D: 'durationRound',
};

/** Calls whose own result has no fixed text: it has no order, is a struct, or is random. */
const WRAPPED = [
  ...['keys', 'values'].map((name) => [name, 'm', (call) => `${call} | sortAlpha`]),
  ...['toDate', 'mustToDate'].map((name) => [name, 'IJ', (call) => `${call} | unixEpoch`]),
  ...'dateModify date_modify mustDateModify must_date_modify'
    .split(' ')
    .map((name) => [name, 'Dt', (call) => `${call} | unixEpoch`]),
  ...'randAlpha randAlphaNum randNumeric randAscii randBytes'
    .split(' ')
    .map((name) => [name, 'n', (call) => `${call} | len`]),
  ['semver', 'V', (call) => `list (${call}).Major (${call}).Patch (${call}).Prerelease (${call}).Metadata`],
  ['fromJson', '', () => 'fromJson "{\\"a\\":[1.5,{}]}"'],
  ['randInt', '', () => 'randInt 4 5'],
  ['shuffle', 'w', (call) => `${call} | splitList "" | sortAlpha`],
  ['uuidv4', '', (call) => `${call} | len`],
  ['now', '', (call) => `${call} | unixEpoch | len`],
  ['ago', '', () => 'now | dateModify "-90m" | ago | trunc 5'],
  ['encryptAES', '', () => 'encryptAES "key" "text" | len'],
  ['decryptAES', '', () => 'decryptAES "secretkey" "30tEfhuJSVRhpG97XCuWgz2okj7L8vQ1s6V9zVUPeDQ="'],
];

const calls = [
  ...Object.entries(SIGNATURES).flatMap(([letters, names]) => names.split(/\s+/).map((name) => [name, letters])),
  ...WRAPPED,
];

function throughHelm(expressions) {
  using chart = mkdtempDisposableSync(path.join(tmpdir(), 'sprig-'));
  mkdirSync(path.join(chart.path, 'templates'));
  writeFileSync(path.join(chart.path, 'Chart.yaml'), '{apiVersion: v2, name: sprig, version: 1.0.0}');
  const lines = expressions.map((expression) => `# ={{ ${expression} | toJson | b64enc }}`);
  writeFileSync(path.join(chart.path, 'templates/calls.yaml'), `${lines.join('\n')}\nkind: None\n`);
  const output = execFileSync('helm', ['template', chart.path], {
    env: { ...process.env, TZ: 'UTC' },
    encoding: 'utf8',
  });
  return [...output.matchAll(/^# =(.*)/gm)].map(([, text]) => Buffer.from(text, 'base64').toString());
}

function throughOurs(expression) {
  try {
    return renderTemplate(`{{ ${expression} | toJson }}`, {}, BRACES);
  } catch (error) {
    return error.message;
  }
}

test("each of Sprig's functions gives what Helm's engine gives, on seeded inputs", () => {
  const expressions = calls.flatMap(([name, letters, wrap = (call) => call], seed) => {
    const samples = fc.sample(fc.tuple(...Array.from(letters, (letter) => ARGUMENTS[letter])), { seed, numRuns: 15 });
    return [...new Set(samples.map((args) => wrap([name, ...args].join(' '))))];
  });
  // Where we differ on purpose: there is no negative zero, an empty list is never null, and no space is doubled.
  const expected = throughHelm(expressions).map((json, index) => {
    if (json === 'null' && /^(must)?(rest|initial|slice) /i.test(expressions[index])) return '[]';
    if (/^camelcase "[-_ ]+"$/.test(expressions[index])) return json.replace(/."$/, '"');
    return json === '-0' ? '0' : json;
  });
  const results = expressions.map((expression, index) => ({
    expression,
    helm: expected[index],
    ours: throughOurs(expression),
  }));
  expect(results.filter(({ helm, ours }) => helm !== ours).map((result) => Object.values(result).join('   '))).toEqual(
    [],
  );
  expect(Object.keys(SPRIG).filter((name) => !calls.some(([called]) => called === name))).toEqual(['fail']);
});
