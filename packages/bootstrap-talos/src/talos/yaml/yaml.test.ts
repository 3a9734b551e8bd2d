import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { TalosError } from '../error.ts';
import { readYaml, toValue } from './read.ts';
import { writeYaml } from './write.ts';

const RUNS = { seed: 1, numRuns: 300 };
const PIECES = [...' \t\n\r:#-?*&!|>\'"[]{},%@\\.01aex_\u0085\u2028\ufeff\0é', '---', '<<', 'no', 'null', '~', ': '];
const text = fc.oneof(fc.string({ unit: fc.constantFrom(...PIECES) }), fc.string({ unit: 'binary' }));
const mappings = (strings) => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(strings, fc.integer(), fc.boolean(), fc.constantFrom(null, 1.5)),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(strings, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  return fc.dictionary(strings, value, { maxKeys: 4, noNullPrototype: true });
};
const read = (source) => readYaml(source).map((node) => toValue(node));

it('reads back the documents that it wrote', () => {
  const documents = fc.array(mappings(text), { maxLength: 3 });
  fc.assert(
    fc.property(documents, (values) => void expect(read(writeYaml(values))).toEqual(values)),
    RUNS,
  );
});

it.each(['1.1', '1.2'] as const)('writes what a parser of YAML %s reads as the same values', (version) => {
  fc.assert(
    fc.property(mappings(text), (value) => void expect(parse(writeYaml([value]), { version })).toEqual(value)),
    RUNS,
  );
});

it("reads another writer's text, with or without CRLF and a byte order mark", () => {
  const words = fc.string({ unit: fc.constantFrom(...'ab :#-') });
  const lines = fc.oneof(words, fc.constantFrom('a\nb', 'a\n\nb\n'));
  const property = fc.property(mappings(lines), (value) => {
    expect(read(stringify(value))).toEqual([value]);
    expect(read(`\ufeff${stringify(value).replaceAll('\n', '\r\n')}`)).toEqual([value]);
  });
  fc.assert(property, RUNS);
});

it('answers any text with documents or a refusal', () => {
  const property = fc.property(text, (source) => {
    try {
      expect(read(source)).not.toContain(null);
    } catch (error) {
      expect(error).toBeInstanceOf(TalosError);
    }
  });
  fc.assert(property, { ...RUNS, numRuns: 1000 });
});
