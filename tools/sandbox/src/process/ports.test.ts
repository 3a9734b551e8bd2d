import { expect, test } from '@jest/globals';
import { freePort } from './ports.ts';

// By chance alone, about eight of these would be given twice.
test('a port that nothing listens on yet is not given again', async () => {
  const ports = new Set();
  for (let count = 0; count < 600; count++) ports.add(await freePort());
  expect(ports.size).toBe(600);
});
