import type { ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import { listen, LOOPBACK, type ServingCertificate } from '@pentad/sandbox';
import { importManifest } from './manifest.ts';

/** `stall` sends half of the manifest and then nothing. `reset` drops the connection. */
export type ManifestFault = { status: number; body: string } | 'stall' | 'reset';

export interface ManifestServerOptions {
  tls: ServingCertificate;
  agentOf: (record: string) => string;
  /** Resolves to whether the token is one of the record's. */
  admit: (record: string, token: string) => Promise<boolean>;
}

/** Serves `/v3/import/<token>_<record>.yaml`. */
export class ManifestServer {
  /** The record of each request so far. */
  readonly downloads: string[] = [];
  readonly #options: ManifestServerOptions;
  readonly #server: Server;
  readonly #faults: { fault: ManifestFault; times: number }[] = [];
  #url = '';

  constructor(options: ManifestServerOptions) {
    this.#options = options;
    this.#server = createServer({ cert: options.tls.cert, key: options.tls.key }, (request, response) => {
      this.#serve(request.url ?? '', response).catch(() => response.writeHead(500).end('cannot render the manifest'));
    });
  }

  get url(): string {
    return this.#url;
  }

  async start(): Promise<void> {
    this.#url = `https://${LOOPBACK}:${await listen(this.#server)}`;
  }

  /** Returns the function that ends the fault early. */
  inject(fault: ManifestFault, times: number): () => void {
    const injection = { fault, times };
    this.#faults.push(injection);
    return () => (injection.times = 0);
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  async #serve(path: string, response: ServerResponse): Promise<void> {
    const [, token = '', record = ''] = /^\/v3\/import\/([^_/]+)_([^/]+)\.yaml$/.exec(path) ?? [];
    const injection = this.#faults.find(({ times }) => times > 0);
    if (injection) injection.times--;
    this.downloads.push(record);
    const fault = injection?.fault;
    response.setHeader('content-type', 'text/plain');
    const text = importManifest({
      serverUrl: this.#url,
      ca: this.#options.tls.ca,
      record,
      token,
      agent: this.#options.agentOf(record),
    });
    if (fault === 'reset') response.destroy();
    else if (fault === 'stall') response.write(text.slice(0, text.length / 2));
    else if (fault) response.writeHead(fault.status).end(fault.body);
    else if (record && (await this.#options.admit(record, token))) response.end(text);
    else response.writeHead(400).end('cluster not found or invalid token');
  }
}
