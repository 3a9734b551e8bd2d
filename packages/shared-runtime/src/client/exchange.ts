import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { formatBytes, TooLargeError } from '../base/bytes.ts';
import { abortable } from '../base/deadline.ts';
import { errorCode } from '../base/errors.ts';

export interface Reply {
  statusCode: number;
  headers: Dispatcher.ResponseData['headers'];
  body: { text(): Promise<string> };
}

/** One way to send a request. It rejects as soon as the signal fires, even while there is no connection. */
export type Exchange<R extends Reply> = (
  pool: Dispatcher,
  request: Dispatcher.DispatchOptions,
  limits: { signal: AbortSignal; maxBytes: number; untrusted?: boolean },
) => Promise<R>;

/** A thousand workload clusters may answer at once, so only some of their replies may be larger than this. */
const SMALL_BYTES = 64 * 1024;
const MAX_LARGE_REPLIES = 32;
/** Oldest first. One that has arrived, and is being unpacked, has no controller. */
const largeReplies = new Map<Buffer[], Dispatcher.DispatchController | undefined>();

export const streamed: Exchange<Dispatcher.ResponseData> = (pool, request, { signal }) =>
  abortable(pool.request({ ...request, signal }), signal);

/** Collects the body itself: a stream for each small reply is a large part of a busy controller's CPU. */
export const buffered: Exchange<Reply> = (pool, request, { signal, maxBytes, untrusted }) => {
  const { promise, resolve, reject } = Promise.withResolvers<Buffer>();
  const chunks: Buffer[] = [];
  let size = 0;
  let head: Omit<Reply, 'body'> = { statusCode: 0, headers: {} };
  const isPacked = (): boolean => head.headers['content-encoding'] === 'gzip';
  let control: Dispatcher.DispatchController | undefined;
  const abort = (): void => {
    reject(signal.reason);
    control?.abort(signal.reason as Error);
  };
  signal.addEventListener('abort', abort);
  pool.dispatch(request, {
    onRequestStart(controller) {
      control = controller;
      if (signal.aborted) abort();
    },
    onResponseStart: (_, statusCode, headers) => (head = { statusCode, headers }),
    onResponseData(controller, chunk) {
      size += chunk.length;
      if (size > maxBytes) controller.abort(tooLarge(maxBytes));
      else if (untrusted && (size > SMALL_BYTES || isPacked()) && !admitLarge(chunks, controller))
        controller.abort(tooMany());
      else chunks.push(chunk);
    },
    onResponseEnd() {
      if (largeReplies.has(chunks)) largeReplies.set(chunks, undefined);
      resolve(Buffer.concat(chunks));
    },
    onResponseError: (_, error) => reject(error),
  });
  return promise
    .then(async (body) => {
      const text = (isPacked() ? await unpack(body, maxBytes) : body).toString();
      return { ...head, body: { text: () => Promise.resolve(text) } };
    })
    .finally(() => {
      signal.removeEventListener('abort', abort);
      largeReplies.delete(chunks);
    });
};

/** The reply that has been arriving longest makes room, or servers that stall would keep all others out. */
function admitLarge(reply: Buffer[], controller: Dispatcher.DispatchController): boolean {
  if (largeReplies.has(reply)) return true;
  if (largeReplies.size >= MAX_LARGE_REPLIES) {
    const [oldest, arriving] = largeReplies.entries().find(([, each]) => each) ?? [];
    if (!oldest || !arriving) return false;
    largeReplies.delete(oldest);
    arriving.abort(tooMany());
  }
  largeReplies.set(reply, controller);
  return true;
}

/** No `TooLargeError`, which would have a list ask for smaller pages. */
function tooMany(): Error {
  return new Error(`workload clusters are sending the limit of ${MAX_LARGE_REPLIES} large replies at once`);
}

function unpack(body: Buffer, maxBytes: number): Promise<Buffer> {
  return promisify(gunzip)(body, { maxOutputLength: maxBytes }).catch((error: unknown) => {
    throw errorCode(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge(maxBytes) : error;
  });
}

function tooLarge(maxBytes: number): TooLargeError {
  return new TooLargeError(`the API server's reply is larger than the limit of ${formatBytes(maxBytes)}`);
}
