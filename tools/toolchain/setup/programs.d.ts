import type { SpawnOptions } from 'node:child_process';

export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined;

export function runInForeground(program: string, args: string[], options?: SpawnOptions): Promise<number>;
