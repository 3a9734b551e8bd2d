import { createHash } from 'node:crypto';

export const MIB = 2 ** 20;

export class TooLargeError extends Error {
  override readonly name = 'TooLargeError';
}

export function formatBytes(bytes: number): string {
  if (bytes % MIB === 0) return `${bytes / MIB} MiB`;
  return bytes % 1024 === 0 ? `${bytes / 1024} KiB` : `${bytes} bytes`;
}

/** In hexadecimal. */
export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}
