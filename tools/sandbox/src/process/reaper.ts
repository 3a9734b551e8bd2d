import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';

// The shell's input ends when this process does, even by SIGKILL.
const SCRIPT = `
groups=' '
while read -r change group; do
  if [ "$change" = + ]; then groups="$groups$group "; else groups="\${groups%% $group *} \${groups#* $group }"; fi
done
for group in $groups; do kill -KILL "-$group"; done`;

let input: Writable | undefined;

/** Has a process group killed when this process ends, until the returned function is called. One shell serves all. */
export function reapLater(group: number): () => void {
  const shell = (input ??= startShell());
  shell.write(`+ ${group}\n`);
  return () => void shell.write(`- ${group}\n`);
}

function startShell(): Writable {
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'pentad-guard'], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  shell.unref();
  if (shell.stdin instanceof Socket) shell.stdin.unref();
  return shell.stdin;
}
