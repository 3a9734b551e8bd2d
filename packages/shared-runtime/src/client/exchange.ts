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
  limits: { signal: AbortSignal; maxBytes: number },
) => Promise<R>;

export const streamed: Exchange<Dispatcher.ResponseData> = (pool, request, { signal }) =>
  abortable(pool.request({ ...request, signal }), signal);

/** Collects the body itself: a stream for each small reply is a large part of a busy controller's CPU. */
export const buffered: Exchange<Reply> = (pool, request, { signal, maxBytes }) => {
  const { promise, resolve, reject } = Promise.withResolvers<Reply>();
  const chunks: Buffer[] = [];
  let size = 0;
  let head: Omit<Reply, 'body'> = { statusCode: 0, headers: {} };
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
      else chunks.push(chunk);
    },
    onResponseEnd() {
      const body = Buffer.concat(chunks);
      const isPacked = head.headers['content-encoding'] === 'gzip';
      resolve({ ...head, body: { text: async () => (isPacked ? await unpack(body, maxBytes) : body).toString() } });
    },
    onResponseError: (_, error) => reject(error),
  });
  return promise.finally(() => signal.removeEventListener('abort', abort));
};

function unpack(body: Buffer, maxBytes: number): Promise<Buffer> {
  return promisify(gunzip)(body, { maxOutputLength: maxBytes }).catch((error: unknown) => {
    throw errorCode(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge(maxBytes) : error;
  });
}

function tooLarge(maxBytes: number): TooLargeError {
  return new TooLargeError(`the API server's reply is larger than the limit of ${formatBytes(maxBytes)}`);
}
