// The process that owns a jest run's shared control plane. It starts and installs only what the run's files need, so a
// run of unit tests starts nothing, and one provider's tests never build another.
import { createServer, type Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { providerNames } from '@pentad/toolchain/workspace';
import type { ClusterAccess } from '../cluster/access.ts';
import type { PrivateSandbox } from '../private-sandbox.ts';
import { listen } from '../process/ports.ts';
import type { InstalledProvider } from '../providers/installed.ts';
import type { Contents } from '../sandbox.ts';

export type HostReply = { access: ClusterAccess; providers: InstalledProvider[] } | { error: string };

class Host {
  #sandbox: PrivateSandbox | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  provide(contents: Contents): Promise<HostReply> {
    const reply = this.#queue.then(() => this.#install(contents));
    this.#queue = reply;
    return reply;
  }

  async stop(): Promise<void> {
    await this.#sandbox?.stop();
  }

  async #install(contents: Contents): Promise<HostReply> {
    try {
      this.#sandbox ??= await (await import('../private-sandbox.ts')).PrivateSandbox.start(contents);
      return { access: this.#sandbox.access, providers: await this.#sandbox.add(contents) };
    } catch (error) {
      return { error: (error as Error).stack ?? String(error) };
    }
  }
}

async function answer(host: Host, socket: Socket): Promise<void> {
  const request = await json(socket.iterator({ destroyOnReturn: false }));
  const { secret, contents } = request as { secret: unknown; contents: Contents };
  // The reply holds the administrator's token, and loopback is open to the machine's other users.
  if (secret !== process.env.PENTAD_SANDBOX_SECRET) throw new Error('not from this run');
  socket.end(JSON.stringify(await host.provide(contents)));
}

const host = new Host();
// For up to 30 s the API server refuses references to owners of a kind that came after its first such check.
const providers = process.env.PENTAD_TESTED_PROVIDERS?.split(',').filter((name) => providerNames().includes(name));
if (providers?.length) void host.provide({ providers });
const server = createServer({ allowHalfOpen: true }, (socket) => {
  socket.on('error', () => undefined);
  answer(host, socket).catch(() => socket.destroy());
});
// The channel closes when jest ends, however it ends.
process.on('disconnect', () => void host.stop().finally(() => process.exit()));
process.send?.(await listen(server));
