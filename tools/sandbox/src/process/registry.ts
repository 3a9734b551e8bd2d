import type { Sandbox } from '../sandbox.ts';
import { Child } from './child.ts';
import { freePort, LOOPBACK } from './ports.ts';

/** Runs crane's OCI registry on loopback, until the sandbox or the current test ends. Returns its host. */
export async function startRegistry(sandbox: Pick<Sandbox, 'defer'>): Promise<string> {
  const host = `${LOOPBACK}:${await freePort()}`;
  const registry = new Child('crane', ['registry', 'serve', '--address', host]);
  sandbox.defer(() => registry.kill());
  await registry.until(async () => (await fetch(`http://${host}/v2/`)).ok);
  return host;
}
