import { connect, createServer, type Server, type Socket } from 'node:net';
import { listen, LOOPBACK } from '../process/ports.ts';

/** A TCP relay, where faults can be made below TLS and HTTP/2. */
export class Connections {
  readonly #server: Server = createServer({ noDelay: true });
  /** Each client's socket, and the one that it is relayed to. */
  readonly #open = new Map<Socket, Socket>();
  #opened = 0;

  /** How many there have been. */
  get opened(): number {
    return this.#opened;
  }

  get open(): number {
    return this.#open.size;
  }

  relayTo(port: number): Promise<number> {
    this.#server.on('connection', (outer) => {
      const inner = connect({ port, host: LOOPBACK, noDelay: true });
      this.#opened++;
      this.#open.set(outer, inner);
      for (const socket of [outer, inner]) {
        socket.on('error', () => undefined);
        socket.on('close', () => {
          this.#open.delete(outer);
          outer.destroy();
          inner.destroy();
        });
      }
      outer.pipe(inner).pipe(outer);
    });
    return listen(this.#server);
  }

  /** Resets every open connection, or the one that is relayed from `innerPort`. */
  cut(innerPort?: number): void {
    for (const [outer, inner] of this.#open) {
      if (innerPort === undefined || inner.localPort === innerPort) outer.resetAndDestroy();
    }
  }

  /** The open connections swallow all that is sent, as after a lost route. New ones work. */
  blackHole(): void {
    for (const pair of this.#open) for (const socket of pair) socket.unpipe().resume();
  }

  close(): void {
    this.#server.close();
    this.cut();
  }
}
