import { expect, test } from '@jest/globals';
import { importCycles } from './cycles.ts';

const cyclesIn = (files) => importCycles(new Map(Object.entries(files)));

test('a circle is found through a type, a re-export and a folder', () => {
  const files = {
    'a.ts': "import type { B } from './in/b.ts';",
    'in/b.ts': "export * from '../c.ts';",
    'c.ts': "import { a } from './a.ts';",
  };
  expect(cyclesIn(files)).toEqual([['a.ts', 'in/b.ts', 'c.ts', 'a.ts']]);
});

test('two ways to one file are no circle', () => {
  expect(cyclesIn({ 'a.ts': "import './b.ts'; import './c.ts';", 'b.ts': "import './c.ts';", 'c.ts': '' })).toEqual([]);
});
