import { execFile, type ExecFileOptions } from 'node:child_process';
import { mkdtempDisposable } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { UserError } from '@pentad/toolchain/workspace';

const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

export type RunOptions = Pick<ExecFileOptions, 'cwd' | 'env'> & { input?: string };

/** Runs a program to its end and returns its output. A failure carries what the program said. */
export function run(program: string, args: readonly string[], { input, ...options }: RunOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { ...options, maxBuffer: MAX_OUTPUT_BYTES }, (error, stdout, stderr) => {
      if (!error) {
        resolve(stdout);
        return;
      }
      const said = error.code === 'ENOENT' ? 'it is not on PATH' : `${stderr}${stdout}`.trim() || error.message;
      reject(new UserError(`${path.basename(program)} ${args[0] ?? ''} failed: ${said}`, { cause: error }));
    });
    // A program that exits before it reads its input reports that through its exit code.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

export interface Scratch extends AsyncDisposable {
  path: string;
}

/** A temporary folder that goes with its scope. */
export function scratchFolder(): Promise<Scratch> {
  return mkdtempDisposable(path.join(os.tmpdir(), 'pentad-'));
}
