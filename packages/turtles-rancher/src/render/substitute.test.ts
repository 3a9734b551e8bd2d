import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { substitute } from './substitute.ts';

const variables = new Map(Object.entries({ V: 'a/b.c/d', W: 'Wörd', EMPTY: '' }));
const filled = (text) => substitute(text, variables);

test.each([
  ['${V} ${ V } ${EMPTY}', 'a/b.c/d a/b.c/d '],
  ['${U:=d} ${U:-d} ${U=d} ${U:?d} ${U:+d} ${EMPTY=d} ${W:+d}', 'd d d d d d Wörd'],
  ['${U:=""} ${U:=x${W}y${NESTED}} ${U:={a}}', '"" xWördy {a}'],
  ['${#W} ${V^} ${W^^} ${W,} ${V,,}', '5 A/b.c/d WÖRD wörd a/b.c/d'],
  ['${V:2} ${V:2:3} ${V:99} ${V:x}', 'b.c/d b.c  a/b.c/d'],
  ['${V#*/} ${V##*/} ${V%/*} ${V%%/*} ${V#[a-c]?} ${V#z}', 'b.c/d d a/b.c a b.c/d a/b.c/d'],
  ['${V/\\//-} ${V//\\//} ${V/#a/x/y} ${V/%d/\\\\} ${V/./$&}', 'a-b.c/d ab.cd x/y/b.c/d a/b.c/\\ a/b$&c/d'],
  ['$$ $${V} $V $(V) $', '$ ${V} $V $(V) $'],
])('%s gives %s', (text, expected) => expect(filled(text)).toBe(expected));

test.each(['${V-d}', '${}', '${a.b}', '${V', '${V:=d', '${V/a}'])('%s is refused with its line', (text) => {
  expect(() => filled(`one\n${text}`)).toThrow('the variable at line 2');
});

test('every missing name is reported, by its first use at the top level', () => {
  expect(() => filled('${Z} # ${B:=} ${A^} ${LATER:=x} ${LATER} ${Z:=x}')).toThrow(/no value: A, B, Z$/);
});

test('nesting and growth have limits', () => {
  expect(() => filled('${U:='.repeat(40) + '}'.repeat(40))).toThrow('nests more than 32');
  const large = new Map([['L', 'x'.repeat(2 ** 20)]]);
  expect(() => substitute('${L#*y}', large)).toThrow('steps');
  for (const text of ['${L}'.repeat(33), '${L//x/${L}}']) expect(() => substitute(text, large)).toThrow('32 MiB');
});

test('doubling each dollar keeps any text, and a value is never read as a template', () => {
  const text = fc.string({ unit: fc.constantFrom('$', '{', '}', ':', '=', 'V', '\\', '/', '\n', 'é') });
  fc.assert(
    fc.property(text, (value) => {
      fc.pre(!/\$\{\s*[\w$]+\s*\}/.test(value));
      expect(filled(value.replaceAll('$', () => '$$'))).toBe(value);
      expect(substitute('${X}', new Map([['X', value]]))).toBe(value);
    }),
    { seed: 1 },
  );
});
