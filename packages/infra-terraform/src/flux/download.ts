import { formatBytes } from '@pentad/shared-runtime/data';
import type { HttpClient } from '@pentad/shared-runtime/http';
import type { Clock } from '@pentad/shared-runtime/time';
import { inChunks, type ArtifactChunk, type Runner } from '../protocol/messages.ts';
import { StatusError, withRetries } from './retry.ts';
import type { Artifact } from './sources.ts';

export interface DownloadOptions {
  http: HttpClient;
  clock: Clock;
  retries: number;
  maxBytes: number;
  timeoutMs: number;
  /** Replaces the host and port of an artifact's URL. */
  host: string | undefined;
}

/** Passes artifacts from source-controller to runners as they arrive, and never holds one. */
export class ArtifactDownloader {
  readonly #options: DownloadOptions;

  constructor(options: DownloadOptions) {
    this.#options = options;
  }

  async deliver({ url, digest, size = 0 }: Artifact, runner: Runner, signal: AbortSignal): Promise<void> {
    const { http, maxBytes, timeoutMs, host } = this.#options;
    if (!digest) throw new Error('the source gives no digest for its artifact');
    if (size > maxBytes) throw new Error(`the artifact is larger than the limit of ${formatBytes(maxBytes)}`);
    if ((await runner.describe(signal)).artifactDigest === digest) return;
    const address = host ? url.replace(/(?<=^\w+:\/\/)[^/]*/, () => host) : url;
    const request = { url: address, subject: 'the artifact', maxBytes, timeoutMs, signal };
    await withRetries({ ...this.#options, signal }, () =>
      http.stream(request, async ({ status, body }) => {
        if (status !== 200) throw new StatusError('source-controller', status);
        await runner.upload(chunksOf(digest, body), signal);
      }),
    );
  }
}

async function* chunksOf(digest: string, body: AsyncIterable<Uint8Array>): AsyncGenerator<ArtifactChunk> {
  yield { digest, data: new Uint8Array() };
  for await (const received of body) for (const data of inChunks(received)) yield { digest: '', data };
}
