import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';

/**
 * Runs a shell command when this process ends, however it ends. The shell waits on a pipe that the kernel closes even
 * after a SIGKILL, and sits in a session of its own, where Ctrl-C does not reach it.
 */
export function guard(command, argument) {
  const shell = spawn('/bin/sh', ['-c', `read -r _; ${command}`, 'pentad-guard', argument], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  shell.unref();
  shell.stdin.unref();
  return { dismiss: () => shell.kill('SIGKILL') };
}

/** Ends this process when npm ends. npm signals only the shell that it put between us, and a SIGKILL reaches no one. */
export function endWithNpm(env) {
  if (!env.npm_lifecycle_event) return;
  const initial = lineage();
  const watch = setInterval(() => {
    if (lineage() === initial) return;
    clearInterval(watch);
    process.kill(process.pid, 'SIGTERM');
  }, 250).unref();
}

function lineage() {
  try {
    const shellsParent = /^\d+ \(sh\) \S (\d+)/.exec(readFileSync(`/proc/${process.ppid}/stat`, 'utf8'))?.[1];
    return `${process.ppid} ${shellsParent ?? ''}`;
  } catch {
    // Where there is no /proc, the shell replaces itself with us.
    return String(process.ppid);
  }
}
