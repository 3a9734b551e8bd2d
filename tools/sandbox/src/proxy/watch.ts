import type { Readable, Writable } from 'node:stream';
import { refusalBody, type Refusal } from './faults.ts';
import type { ProxiedRequest } from './request.ts';

/** A watch that is open through the proxy. */
export class OpenWatch {
  readonly request: ProxiedRequest;
  /** Breaks the connection that carries it. */
  readonly cut: () => void;
  readonly #upstream: Readable;
  readonly #downstream: Writable;

  constructor(request: ProxiedRequest, ends: { upstream: Readable; downstream: Writable; cut: () => void }) {
    this.request = request;
    this.cut = ends.cut;
    this.#upstream = ends.upstream;
    this.#downstream = ends.downstream;
  }

  /** Holds its events back, and leaves it open. */
  silence(): void {
    this.#upstream.unpipe(this.#downstream);
  }

  /** Lets the held events through. */
  resume(): void {
    this.silence();
    this.#upstream.pipe(this.#downstream);
  }

  /** Puts bytes of the caller's own into the stream. */
  send(bytes: string | Uint8Array): void {
    this.#downstream.write(bytes);
  }

  /** Ends it cleanly, as the API server does at the watch's timeout. */
  close(): void {
    this.silence();
    this.#downstream.end();
  }

  /** Ends it with an `ERROR` event. */
  fail(refusal: Refusal): void {
    this.send(refusalBody({ ...refusal, asEvent: true }));
    this.close();
  }
}
