import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import {
  Server,
  ServerCredentials,
  status,
  type ConnectionInjector,
  type Metadata,
  type sendUnaryData,
  type ServerReadableStream,
  type ServerUnaryCall,
  type ServerWritableStream,
} from '@grpc/grpc-js';
import { describeError, Secret, secretBytes, type Client, type Logger, type ObjectRef } from '@pentad/shared-runtime';
import type { ArtifactChunk, Description, RunEvent, Runner, RunRequest } from '../protocol/messages.ts';
import { messageLimits, RUNNER_UID_HEADER, SERVICE } from '../protocol/service.ts';

export interface ServerOptions {
  runner: Runner;
  client: Client;
  log: Logger;
  host: string;
  port: number;
  podUid: string;
  tlsSecret: ObjectRef;
  maxMessageMiB: number;
}

const DRAIN_MS = 2000;

/** Serves a runner to the controller alone, and returns the function that stops doing so. */
export async function serveRunner(options: ServerOptions): Promise<() => Promise<void>> {
  const server = new Server(messageLimits(options.maxMessageMiB));
  server.addService(SERVICE, handlersOf(options));
  const gate = new TlsGate(server, options);
  await gate.refresh();
  const listener = createServer({ pauseOnConnect: true }, (socket) => void gate.admit(socket));
  await once(listener.listen(options.port, options.host), 'listening');
  return async () => {
    listener.close();
    // Lets the last result reach its caller.
    await Promise.race([
      new Promise((resolve) => server.tryShutdown(resolve)),
      new Promise((resolve) => setTimeout(resolve, DRAIN_MS)),
    ]);
  };
}

/**
 * Reads the TLS Secret anew for each connection. A restarted controller has a new authority, and so has one that
 * rotated; either can connect as soon as it has written the Secret, and open connections are left alone.
 */
class TlsGate {
  readonly #server: Server;
  readonly #options: ServerOptions;
  #current: { version: string; injector: ConnectionInjector } | undefined;
  #reading: Promise<void> | undefined;

  constructor(server: Server, options: ServerOptions) {
    this.#server = server;
    this.#options = options;
  }

  async admit(socket: Socket): Promise<void> {
    socket.on('error', () => undefined);
    await this.refresh().catch((error: unknown) => this.#options.log.warn({ error }, 'keeping the last certificate'));
    this.#current?.injector.injectConnection(socket);
  }

  refresh(): Promise<void> {
    return (this.#reading ??= this.#read().finally(() => (this.#reading = undefined)));
  }

  async #read(): Promise<void> {
    const { client, tlsSecret } = this.#options;
    const secret = await client.get(Secret, tlsSecret);
    const version = secret.metadata.resourceVersion;
    if (version === this.#current?.version) return;
    const [ca, certificate, key] = ['ca.crt', 'tls.crt', 'tls.key'].map((name) => secretBytes(secret, name));
    // With no authority of its own, TLS would trust the public ones.
    if (!ca?.length || !certificate || !key) throw new Error(`the Secret ${tlsSecret.name} lacks a certificate or key`);
    const credentials = ServerCredentials.createSsl(ca, [{ cert_chain: certificate, private_key: key }], true);
    this.#current = { version, injector: this.#server.createConnectionInjector(credentials) };
  }
}

function handlersOf({ runner, podUid }: ServerOptions): Parameters<Server['addService']>[1] {
  const refusal = (error: unknown): { code: status; details: string } => ({
    code: status.FAILED_PRECONDITION,
    details: describeError(error),
  });
  /** Pod addresses are reused, and the certificate names only the namespace. */
  const admit = async (call: { metadata: Metadata } & NodeJS.EventEmitter): Promise<AbortSignal> => {
    const cancelled = new AbortController();
    call.on('cancelled', () => cancelled.abort(new Error('the caller has gone')));
    if (call.metadata.get(RUNNER_UID_HEADER)[0] !== podUid)
      throw new Error('this address now belongs to another runner');
    return Promise.resolve(cancelled.signal);
  };
  return {
    describe(call: ServerUnaryCall<object, Description>, reply: sendUnaryData<Description>) {
      admit(call)
        .then((signal) => runner.describe(signal))
        .then(
          (description) => reply(null, description),
          (error: unknown) => reply(refusal(error)),
        );
    },
    upload(call: ServerReadableStream<ArtifactChunk, object>, reply: sendUnaryData<object>) {
      admit(call)
        .then((signal) => runner.upload(call.iterator({ destroyOnReturn: false }), signal))
        .then(
          () => reply(null, {}),
          (error: unknown) => reply(refusal(error)),
        );
    },
    run(call: ServerWritableStream<RunRequest, RunEvent>) {
      admit(call)
        .then(async (signal) => {
          for await (const event of runner.run(call.request, signal)) {
            if (!call.write(event)) await once(call, 'drain', { signal });
          }
          call.end();
        })
        .catch((error: unknown) => call.emit('error', refusal(error)));
    },
  };
}
