import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { createLogger, Manager, parseInlineKubeconfig, whenAborted } from '@pentad/shared-runtime';
import { kubeconfigText, type ClusterAccess } from '../cluster/access.ts';
import { controlClusters } from './clusters.ts';
import { controlMachines } from './machines.ts';
import { References } from './references.ts';

/** Runs the stand-in for Cluster API core in this process, and returns the function that stops it. */
export async function startCore(access: ClusterAccess): Promise<() => Promise<void>> {
  const logFile = path.join(access.directory, 'logs/cluster-api.log');
  const manager = new Manager({
    name: 'cluster-api',
    userAgent: 'cluster-api-stand-in',
    cluster: parseInlineKubeconfig(kubeconfigText(access, { token: access.coreToken })),
    log: createLogger({ level: 'info', destination: { write: (line) => appendFileSync(logFile, line) } }),
  });
  const references = new References(manager);
  controlClusters(manager, references);
  controlMachines(manager, references);
  const started = Promise.withResolvers<undefined>();
  manager.addTask((signal) => {
    started.resolve(undefined);
    return whenAborted(signal);
  });
  const stop = new AbortController();
  const running = manager.run(stop.signal);
  await Promise.race([started.promise, running]);
  return () => {
    stop.abort();
    return running;
  };
}
