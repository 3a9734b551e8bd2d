import { setTimeout as sleep } from 'node:timers/promises';
import { footprintOf, type Child } from '@pentad/sandbox';

const SETTLE_SECONDS = 20;
/** Long enough for the largest load on a slow machine. */
export const PATIENCE = { timeoutMs: 900_000 };

export function percentile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1] ?? NaN;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

/** In seconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** Calls `work` with each number below `count`, ten at a time. */
export async function inBatches(count: number, work: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: 10 }, worker));
}

/** Resident memory in MiB, once the garbage collector has had time to give some back. */
export async function settledMemory({ pid }: Child): Promise<number> {
  await sleep(SETTLE_SECONDS * 1000);
  return footprintOf(pid).residentMiB;
}
