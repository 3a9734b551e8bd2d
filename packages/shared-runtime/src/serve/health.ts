import { createServer } from 'node:http';
import type { ListenAddress } from '../flags/flag.ts';
import { listen, NOT_FOUND, pathOf, send, type Listener, type Reply } from './listener.ts';

const OK: Reply = { status: 200, body: 'ok' };

/** Liveness depends on nothing but this process. `notReady` says what readiness still waits for, if anything. */
export function serveHealth(address: ListenAddress, notReady: () => string | undefined): Promise<Listener> {
  const answer = (path: string): Reply => {
    if (path === '/healthz') return OK;
    if (path !== '/readyz') return NOT_FOUND;
    const reason = notReady();
    return reason === undefined ? OK : { status: 503, body: reason };
  };
  return listen(
    createServer((request, response) => send(response, answer(pathOf(request)))),
    address,
    'health probes',
  );
}
