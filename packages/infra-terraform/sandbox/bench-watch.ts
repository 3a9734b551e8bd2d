import type { Sandbox } from '@pentad/sandbox';
import type { Kind, KubeObject } from '@pentad/shared-runtime';

const TIMEOUT_SECONDS = 600;

/** Resolves once all of these objects pass the check. Polling would add its pauses, and its requests, to a measurement. */
export async function watchUntil<T extends KubeObject>(
  { client }: Sandbox,
  { kind, namespace, names }: { kind: Kind<T>; namespace: string; names: readonly string[] },
  check: (object: T) => boolean,
): Promise<void> {
  const waiting = new Set(names);
  const stop = new AbortController();
  const options = { namespace, resourceVersion: '0', timeoutSeconds: TIMEOUT_SECONDS, signal: stop.signal };
  try {
    for await (const event of client.watch(kind, options)) {
      if (event?.type !== 'ADDED' && event?.type !== 'MODIFIED') continue;
      if (check(event.object)) waiting.delete(event.object.metadata.name);
      if (waiting.size === 0) return;
    }
    throw new Error(`the ${kind.kind} ${[...waiting].join(', ')} did not get there within ${TIMEOUT_SECONDS} s`);
  } finally {
    stop.abort();
  }
}
