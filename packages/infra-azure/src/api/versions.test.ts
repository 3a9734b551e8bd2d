import { expect, test } from '@jest/globals';
import { isNewer, newest } from './versions.ts';

test.each([
  ['1.34.10', 'v1.34.9'],
  ['v1.100.0', '1.99.9'],
  ['1.34.1', '1.34'],
  ['1.35', '1.34.12'],
])('%s is newer than %s', (newer, older) => {
  expect({ forward: isNewer(newer, older), back: isNewer(older, newer), same: isNewer(newer, newer) }).toEqual({
    forward: true,
    back: false,
    same: false,
  });
  expect(newest(undefined, older, newer, '', older)).toBe(newer.replace('v', ''));
});

test('of no versions none is the newest', () => expect(newest(undefined, '')).toBeUndefined());
