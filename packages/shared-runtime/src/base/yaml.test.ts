import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { formatYamlDocuments, parseYamlDocuments } from './yaml.ts';

const parse = (text) => parseYamlDocuments(text, 'the file');

test.each([
  ['CRLF', 'a:\r\n  x: 1\r\nb:\r\n  x: 1\r\n'],
  ['lone carriage returns', 'a:\r  x: 1\rb: {x: 1}\r'],
  ['a byte order mark', '\uFEFFa: {x: 1}\nb: {x: 1}'],
  ['comments and empty documents', '# top\n---\n---\na: {x: 1} # why\nb: {x: 1}\n---\n# end\n'],
  ['anchors', 'a: &shared {x: 1}\nb:\n  <<: *shared\n'],
])('YAML with %s reads like clean YAML', (_, text) => {
  expect(parse(text)).toEqual([{ a: { x: 1 }, b: { x: 1 } }]);
});

test('scalars are read as kubectl reads them', () => {
  expect(parse('[no, on, 0644, 12:30, 2030-01-01, "no", 1e3, 1.5, ., e5]')).toEqual([
    [false, true, 420, '12:30', '2030-01-01', 'no', 1000, 1.5, '.', 'e5'],
  ]);
});

const laughs = Array.from({ length: 20 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join('\n');

test.each([
  ['a syntax error', 'token: hunter2\n  bad: [', /^the file is not valid YAML: [a-z ]+ at line 1, column \d+$/],
  ['deep nesting', '['.repeat(5000), /nested more than 200 levels/],
  ['an alias that expands too far', `a0: &a0 x\n${laughs}`, /expands too far/],
  ['many aliases of a long text', `a: &a ${'x'.repeat(40_000)}\nb: [${'*a,'.repeat(1000)}]`, /limit of 32 MiB/],
  [
    'aliases that are too long in all documents together',
    `---\na: &a ${'x'.repeat(40_000)}\nb: [${'*a,'.repeat(300)}]\n`.repeat(3),
    /limit of 32 MiB through its aliases/,
  ],
  ['a cycle', 'a: &a [*a]', /circular/],
])('%s is refused without quoting the text', (_, text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('a limit on tokens holds for all documents together', () => {
  expect(() => parseYamlDocuments('a: b\n---\n'.repeat(50), 'the file', { maxTokens: 100 })).toThrow('100 tokens');
});

test('any document reads back as it was written', () => {
  const tricky = fc.constantFrom(
    'no',
    'y',
    '~',
    '0644',
    '1e3',
    '12:30',
    '<<',
    '---',
    ' a\n',
    '2030-01-01',
    '0o17',
    '.',
  );
  const text = fc.oneof(tricky, fc.string({ unit: 'grapheme' }), fc.string());
  const document = fc.dictionary(text, fc.oneof(text, fc.integer(), fc.boolean(), fc.array(text)));
  const property = fc.property(fc.array(document, { maxLength: 3 }), (documents) => {
    expect(JSON.stringify(parse(formatYamlDocuments(documents)))).toBe(JSON.stringify(documents));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a list may follow a byte order mark', () => {
  expect(parseYamlDocuments('\uFEFF- a\n', 'the list')).toEqual([['a']]);
});
