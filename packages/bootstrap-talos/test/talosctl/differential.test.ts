import { expect, it } from '@jest/globals';
import { compareCase } from './comparison.ts';

const CASES = Number(process.env.TALOS_PATCH_CASES ?? 100);
const FIRST_SEED = Number(process.env.TALOS_PATCH_SEED ?? 0);

it(
  `patches as talosctl does, listed differences apart, in ${CASES} generated cases`,
  async () => {
    const results = [];
    for (let seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++) results.push(await compareCase(seed));
    const tally: Record<string, number> = {};
    for (const { verdict } of results) tally[verdict] = (tally[verdict] ?? 0) + 1;
    if (process.env.TALOS_PATCH_CASES) process.stdout.write(`${JSON.stringify(tally, null, 2)}\n`);

    expect(results.filter(({ verdict }) => verdict === 'unexplained')).toEqual([]);
    // Patches that both sides refuse would agree while proving little.
    expect(tally.same).toBeGreaterThan(CASES / 2);
  },
  60_000 + CASES * 2000,
);
