import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';

/** A real node's network namespace has another address on its loopback device, which Pods can reach too. */
export const LOOPBACK = process.env.PENTAD_SANDBOX_ADDRESS ?? '127.0.0.1';

const RESERVED_MS = 60_000;

/** A port for another program to listen on. It lies below the range that outgoing connections take theirs from. */
export async function freePort(): Promise<number> {
  for (;;) {
    const [port, server] = [randomInt(10_300, 32_768), createServer()];
    try {
      await reserve(port);
      await listen(server, port);
      await once(server.close(), 'close');
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}

/** Until the program listens, another caller could pick the same port. Holding its UDP twin tells every process not to. */
async function reserve(port: number): Promise<void> {
  const socket = createSocket('udp4').unref();
  setTimeout(() => socket.close(), RESERVED_MS).unref();
  await once(socket.bind({ port, address: LOOPBACK, exclusive: true }), 'listening');
}

/** Listens on loopback and returns the port. */
export async function listen(server: Server, port = 0): Promise<number> {
  await once(server.listen(port, LOOPBACK), 'listening');
  return (server.address() as AddressInfo).port;
}
