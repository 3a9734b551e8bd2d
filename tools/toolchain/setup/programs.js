import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { UserError } from '../workspace.js';
import { guard } from './lifetime.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export function findProgram(name, env) {
  return (env.PATH ?? '')
    .split(path.delimiter)
    .map((directory) => path.join(directory, name))
    .find(isExecutable);
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Runs a program on this terminal, passes stop signals on to it, and returns its exit code as a shell would. */
export function runInForeground(program, args, options) {
  const child = spawn(program, args, { stdio: 'inherit', ...options });
  const reaper = child.pid === undefined ? undefined : guard('kill "$1"', String(child.pid));
  const forward = (signal) => child.kill(signal);
  for (const signal of STOP_SIGNALS) process.on(signal, forward);
  return new Promise((resolve, reject) => {
    child.on('error', (error) => reject(new UserError(`Cannot run ${program}: ${error.message}`)));
    child.on('exit', (code, signal) => resolve(code ?? 128 + os.constants.signals[signal]));
  }).finally(() => {
    reaper?.dismiss();
    for (const signal of STOP_SIGNALS) process.off(signal, forward);
  });
}

/** Progress goes to standard error, which leaves standard output to the command that the user asked for. */
export const PROGRESS = ['ignore', 2, 2];
