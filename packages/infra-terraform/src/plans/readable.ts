import { ConfigMap, type Client, type KubeObject } from '@pentad/shared-runtime';
import { GROUP } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { DamagedError, load, objectsAt } from '../storage/document.ts';
import { planLocation, SAVED_PLAN } from '../storage/locations.ts';

/** In the form of a resource's heading, so that a list of those has it too. */
const LEFT_OUT = '\n  # ... the rest is left out\n';

/** The text of the pending plan, unless none is stored or it is another plan's. `maxMiB` cuts the human form. */
export async function readablePlanOf(
  client: Client,
  object: Terraform,
  { format, maxMiB = Infinity }: { format: 'human' | 'json'; maxMiB?: number },
): Promise<string | undefined> {
  const id = object.status?.plan?.pending ?? '';
  const location = { ...planLocation(object, format), annotations: { [SAVED_PLAN]: id } };
  if (format === 'json') {
    const stored = await load(client, location).catch((error: unknown) => {
      if (!(error instanceof DamagedError)) throw error;
    });
    return stored?.contents.toString();
  }
  const indexOf = ({ metadata }: KubeObject): number => Number(metadata.annotations?.[`${GROUP}/plan-chunk`] ?? 0);
  const parts = await objectsAt(client, location);
  parts.sort((a, b) => indexOf(a) - indexOf(b));
  const isWhole = parts.every(
    (part, index) => indexOf(part) === index && part.metadata.annotations?.[SAVED_PLAN] === id,
  );
  if (!isWhole || parts.length === 0) return undefined;
  let text = '';
  // Each part has up to 1 MiB.
  for (const { metadata } of parts.slice(0, maxMiB)) {
    const part = await client.find(ConfigMap, metadata);
    if (part?.metadata.uid !== metadata.uid) return undefined;
    text += part.data?.[location.key] ?? '';
  }
  return parts.length > maxMiB ? text.trimEnd() + LEFT_OUT : text;
}
