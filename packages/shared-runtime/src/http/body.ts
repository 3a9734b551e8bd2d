export class TooLargeError extends Error {
  override readonly name = 'TooLargeError';
}

export interface SizeLimit {
  maxBytes: number;
  /** What is read, for the error: "the manifest". */
  subject: string;
}

export function formatBytes(bytes: number): string {
  if (bytes % 2 ** 20 === 0) return `${bytes / 2 ** 20} MiB`;
  return bytes % 1024 === 0 ? `${bytes / 1024} KiB` : `${bytes} bytes`;
}

/** Passes a stream through, and fails as soon as it outgrows the limit. */
export async function* limitSize(chunks: AsyncIterable<Uint8Array>, limit: SizeLimit): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit.maxBytes) {
      throw new TooLargeError(`${limit.subject} is larger than the limit of ${formatBytes(limit.maxBytes)}`);
    }
    yield chunk;
  }
}

export async function readLimited(chunks: AsyncIterable<Uint8Array>, limit: SizeLimit): Promise<Buffer> {
  return Buffer.concat(await Array.fromAsync(limitSize(chunks, limit)));
}
