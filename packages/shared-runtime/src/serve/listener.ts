import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { SecureContextOptions } from 'node:tls';
import { SetupError } from '../base/errors.ts';
import type { ListenAddress } from '../flags/flag.ts';

export interface Listener extends AsyncDisposable {
  readonly port: number;
}

export type TlsPolicy = Pick<SecureContextOptions, 'minVersion' | 'ciphers'>;

const DRAIN_MS = 2000;

/** Starts a server. Disposing of it lets the requests in flight finish, for a moment. */
export async function listen(server: Server, { host, port }: ListenAddress, purpose: string): Promise<Listener> {
  await new Promise<void>((resolve, reject) => {
    server.once('error', (cause) => reject(new SetupError(`cannot serve ${purpose} on port ${port}`, { cause })));
    server.listen({ host, port }, resolve);
  });
  const address = server.address();
  return {
    port: typeof address === 'object' && address ? address.port : port,
    [Symbol.asyncDispose]: () =>
      new Promise((resolve) => {
        const giveUp = setTimeout(() => {
          server.closeAllConnections();
          resolve();
        }, DRAIN_MS);
        server.close(() => {
          clearTimeout(giveUp);
          resolve();
        });
      }),
  };
}

export function pathOf(request: IncomingMessage): string {
  return request.url?.split('?')[0] ?? '/';
}

export interface Reply {
  status: number;
  body: string;
  contentType?: string;
}

export function send(
  response: ServerResponse,
  { status, body, contentType = 'text/plain; charset=utf-8' }: Reply,
): void {
  response.writeHead(status, { 'content-type': contentType, 'content-length': Buffer.byteLength(body) }).end(body);
}

export const NOT_FOUND: Reply = { status: 404, body: 'not found' };
