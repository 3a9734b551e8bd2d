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
  const see = (object: T): unknown => check(object) && waiting.delete(object.metadata.name);
  let resourceVersion = '';
  for await (const page of client.pages(kind, { namespace })) {
    page.items.forEach(see);
    ({ resourceVersion } = page);
  }
  if (waiting.size === 0) return;
  const stop = new AbortController();
  try {
    const options = { namespace, resourceVersion, timeoutSeconds: TIMEOUT_SECONDS, signal: stop.signal };
    for await (const event of client.watch(kind, options)) {
      if (event?.type === 'ADDED' || event?.type === 'MODIFIED') see(event.object);
      if (waiting.size === 0) return;
    }
    throw new Error(`the ${kind.kind} ${[...waiting].join(', ')} did not get there within ${TIMEOUT_SECONDS} s`);
  } finally {
    stop.abort();
  }
}
