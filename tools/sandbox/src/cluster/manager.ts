import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { createLogger, Manager, parseInlineKubeconfig } from '@pentad/shared-runtime';
import { whenAborted } from '@pentad/shared-runtime/time';
import { kubeconfigText, type ClusterAccess } from './access.ts';

export interface StandInOptions {
  /** Of its field manager and its log. */
  name: string;
  namespace?: string;
  /** The administrator's by default. */
  token?: string;
}

/** Runs a stand-in's controllers in this process, and returns the function that stops them. */
export async function startManager(
  access: ClusterAccess,
  { name, namespace, token }: StandInOptions,
  setup: (manager: Manager) => void,
): Promise<() => Promise<void>> {
  const logFile = path.join(access.directory, `logs/${name}.log`);
  const manager = new Manager({
    name,
    namespace,
    userAgent: `${name}-stand-in`,
    cluster: parseInlineKubeconfig(kubeconfigText(access, { token })),
    log: createLogger({ level: 'info', destination: { write: (line) => appendFileSync(logFile, line) } }),
  });
  setup(manager);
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
