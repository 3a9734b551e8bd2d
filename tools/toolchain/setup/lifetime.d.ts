/** Runs a shell command, with `argument` as `$1`, when this process ends, however it ends. */
export function guard(command: string, argument: string): { dismiss(): void };
