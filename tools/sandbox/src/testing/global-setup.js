import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { makeCodeCache } from '../process/code-cache.ts';
import { scratchDirectory } from '../process/scratch.ts';

export default async function startHost() {
  process.env.PENTAD_SANDBOX_SECRET = randomUUID();
  const cache = scratchDirectory();
  await makeCodeCache(cache.path);
  process.env.PENTAD_CODE_CACHE = cache.path;
  // A process of its own keeps serving while a test blocks jest's.
  const host = fork(new URL('host.ts', import.meta.url));
  const exited = once(host, 'exit');
  const [port] = await Promise.race([
    once(host, 'message'),
    exited.then(() => Promise.reject(new Error('the host of the shared sandbox did not start'))),
  ]);
  process.env.PENTAD_SANDBOX_PORT = String(port);
  globalThis.stopSandboxHost = async () => {
    if (host.connected) host.disconnect();
    await exited;
    await cache[Symbol.asyncDispose]();
  };
}
