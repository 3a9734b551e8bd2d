// Reading what the CLI prints for people.

export interface LockInfo {
  id: string;
  /** `user@hostname`. */
  holder: string;
}

/** The second is what the backends say in init, which locks a state in order to create it. */
const RELEASE_FAILED = /Error releasing the state lock|may have to force-unlock/;
const LOCKING_FAILED = /Error (acquiring the state lock|loading state)/;

/** The lock that stopped a command. */
export function lockIn(stderr: string): LockInfo | undefined {
  if (RELEASE_FAILED.test(stderr)) return undefined;
  const info = stderr.split('Lock Info:')[1];
  const field = (name: string): string | undefined =>
    new RegExp(`^[\\s│]*${name}:[ \\t]+(.+)$`, 'm').exec(info ?? '')?.[1];
  const id = field('ID')?.trim();
  return id ? { id, holder: field('Who')?.trim() ?? '' } : undefined;
}

/** A request for the lock that failed and names no holder may have been granted, with only its reply lost. */
export function mayHaveLeftLock(stderr: string): boolean {
  return RELEASE_FAILED.test(stderr) || (LOCKING_FAILED.test(stderr) && !lockIn(stderr));
}

export function hostnameOf({ holder }: Pick<LockInfo, 'holder'>): string {
  return holder.slice(holder.lastIndexOf('@') + 1);
}

/** The part of a plan that says what it would do, without the progress lines, which differ from run to run. */
export function bodyOf(plan: string): string[] {
  const lines = plan.split('\n');
  const start = lines.findIndex((line) => /will perform the following actions:$|^Changes to Outputs:$/.test(line));
  const body = start < 0 ? [] : lines.slice(start);
  const end = body.findIndex((line) => /^(─|Warning: )/.test(line));
  return body.slice(0, end < 0 ? undefined : end).filter((line) => /^( |Plan: |Changes to Outputs:)/.test(line));
}

/** Passes the progress lines of a command, and holds back those that show values: a plan's body and the outputs. */
export function progressFilter(): (line: string) => boolean {
  let inOutputs = false;
  return (line) => {
    inOutputs ||= line === 'Outputs:';
    return !inOutputs && /^( {2}# |\S)/.test(line);
  };
}

/** A failed command's errors. It also dumps the whole state when it can neither save it nor write it to disk. */
export function errorsIn(stderr: string): string {
  const start = stderr.search(/^Error: /m);
  const text = stderr.slice(Math.max(0, start)).replace(/^\{\s*"(version|serial|meta)":[^]*/m, '');
  return text.replace(/\n{3,}/g, '\n\n').trim();
}

/** That dump, which is on one line or on several. */
export function stateIn(stderr: string): string | undefined {
  return /^\{".*\}$|^\{$[^]*?^\}$/m.exec(stderr)?.[0];
}

export function failedToSaveState(stderr: string): boolean {
  return /Failed to (persist state to backend|create local state file|serialize state)/.test(stderr);
}

/** A provider that dies takes with it the IDs of what it was making. */
export function lostProvider(stderr: string): boolean {
  return /Plugin did not respond|plugin crashed!/.test(stderr);
}
