import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';

export default async function startHost() {
  process.env.PENTAD_SANDBOX_SECRET = randomUUID();
  // A process of its own keeps serving while a test blocks jest's.
  const host = fork(new URL('host.ts', import.meta.url), { execArgv: [] });
  const exited = once(host, 'exit');
  const [port] = await Promise.race([
    once(host, 'message'),
    exited.then(() => Promise.reject(new Error('the host of the shared sandbox did not start'))),
  ]);
  process.env.PENTAD_SANDBOX_PORT = String(port);
  globalThis.stopSandboxHost = async () => {
    if (host.connected) host.disconnect();
    await exited;
  };
}
