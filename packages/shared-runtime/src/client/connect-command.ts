import { systemClock } from '../base/clock.ts';
import { createLogger } from '../base/logger.ts';
import { Client } from './client.ts';
import { loadClusterConfig } from './config.ts';
import type { ClusterConfig } from './credentials.ts';

/** A client for a command that a person runs, on the cluster that kubectl would use with these flags. */
export async function connectCommand(
  { name, version }: { name: string; version: string },
  { kubeconfig, context }: { kubeconfig?: string; context?: string },
): Promise<{ client: Client; cluster: ClusterConfig; userAgent: string }> {
  const { env } = process;
  const cluster = await loadClusterConfig(kubeconfig, env, context || undefined);
  const userAgent = `${name}/${version}`;
  const log = createLogger({ level: 'error' });
  return {
    client: Client.connect(cluster, { clock: systemClock, log, env, fieldManager: name, userAgent }),
    cluster,
    userAgent,
  };
}
