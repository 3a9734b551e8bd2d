import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { guard } from '@pentad/toolchain/command';

export interface Scratch extends AsyncDisposable {
  path: string;
}

/** A private temporary folder that goes when it is disposed of, or else when this process ends. */
export function scratchDirectory(): Scratch {
  const directory = mkdtempSync(path.join(tmpdir(), 'pentad-'));
  // The second attempt takes what dying programs wrote during the first.
  const cleaner = guard('rm -rf -- "$1"; sleep 1; rm -rf -- "$1"', directory);
  return {
    path: directory,
    async [Symbol.asyncDispose]() {
      await rm(directory, { recursive: true, force: true, maxRetries: 3 });
      cleaner.dismiss();
    },
  };
}
