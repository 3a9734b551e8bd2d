import { mkdirSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const FREE = 'free';

/**
 * Runs `work` while no other process holds the lock in `directory`.
 *
 * The lock is a series of numbered symbolic links, and the last one names the holder. Taking it means creating the
 * next number, which only one process can do. So two waiters cannot both take over from a holder that died.
 */
export async function withLock(directory, work) {
  mkdirSync(directory, { recursive: true });
  const turn = await acquire(directory);
  try {
    return await work();
  } finally {
    claim(directory, turn + 1, FREE);
  }
}

async function acquire(directory) {
  let announced;
  for (;;) {
    const last = Math.max(0, ...readdirSync(directory).map(Number).filter(Number.isInteger));
    const holder = last === 0 ? FREE : readlinkSync(path.join(directory, String(last)));
    if (holder === FREE || !isRunning(Number(holder))) {
      if (claim(directory, last + 1, String(process.pid))) return last + 1;
      continue;
    }
    if (holder !== announced) console.error(`Waiting for process ${holder}, which is installing (lock: ${directory})`);
    announced = holder;
    await delay(100);
  }
}

function claim(directory, turn, holder) {
  try {
    symlinkSync(holder, path.join(directory, String(turn)));
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

function isRunning(pid) {
  // After a restart, as in a container, a dead holder's id can be our own.
  if (pid === process.pid) return false;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
