import { formatBytes, TooLargeError } from '../base/bytes.ts';

export interface SizeLimit {
  maxBytes: number;
  /** What is read, for the error: "the manifest". */
  subject: string;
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
