import { expect, test } from '@jest/globals';
import { isCidr, overlap, rangeOf, within } from './cidr.ts';

test.each(['10.1/16', '010.0.0.0/8', '0x0a.0.0.0/8', '10.0.0.0', '10.0.0.0/33', 'fe80::%eth0/64', '::/129', ' ::/0'])(
  '"%s" is not a CIDR',
  (text) => expect(isCidr(text)).toBe(false),
);

test.each([
  ['10.1.0.0/16', '10.0.0.0/8', true],
  ['10.0.0.0/8', '10.0.0.0/16', false],
  ['10.0.255.255', '10.0.0.0/16', true],
  ['10.1.0.0', '10.0.0.0/16', false],
  ['2001:db8:0:1::/64', '2001:db8::/56', true],
  ['::ffff:10.0.0.1', '10.0.0.0/8', false],
  ['10.0.0.1', '::/0', false],
])('%s within %s is %s', (inner, block, expected) => expect(within(['nonsense', block])(inner)).toBe(expected));

test.each([
  ['10.0.0.0/8', '10.255.255.255/32', true],
  ['10.0.0.9/24', '10.0.0.0/30', true],
  ['10.0.0.0/24', '10.0.1.0/24', false],
  ['0.0.0.0/0', '::/0', false],
])('%s overlaps %s is %s', (a, b, expected) => {
  expect(overlap(rangeOf(a), rangeOf(b))).toBe(expected);
  expect(overlap(rangeOf(b), rangeOf(a))).toBe(expected);
});
