/** Runs `work` while no other process holds the lock in `directory`. */
export function withLock<T>(directory: string, work: () => Promise<T>): Promise<T>;
