import type { Dispatcher } from 'undici';
import { abortable } from '../base/deadline.ts';

export interface Reply {
  statusCode: number;
  headers: Dispatcher.ResponseData['headers'];
  body: { text(): Promise<string> };
}

/** One way to send a request. It rejects as soon as the signal fires, even while there is no connection. */
export type Exchange<R extends Reply> = (
  pool: Dispatcher,
  request: Dispatcher.DispatchOptions,
  signal: AbortSignal,
) => Promise<R>;

export const streamed: Exchange<Dispatcher.ResponseData> = (pool, request, signal) =>
  abortable(pool.request({ ...request, signal }), signal);

/** Collects the body itself: a stream for each small reply is a large part of a busy controller's CPU. */
export const buffered: Exchange<Reply> = (pool, request, signal) => {
  const { promise, resolve, reject } = Promise.withResolvers<Reply>();
  const chunks: Buffer[] = [];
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
    onResponseData: (_, chunk) => chunks.push(chunk),
    onResponseEnd: () => resolve({ ...head, body: { text: () => Promise.resolve(Buffer.concat(chunks).toString()) } }),
    onResponseError: (_, error) => reject(error),
  });
  return promise.finally(() => signal.removeEventListener('abort', abort));
};
