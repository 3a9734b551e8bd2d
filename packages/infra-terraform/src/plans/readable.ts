import { ConfigMap, type Client } from '@pentad/shared-runtime';
import { GROUP } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { DamagedError, load } from '../storage/document.ts';
import { planLocation, SAVED_PLAN } from '../storage/locations.ts';

/** The text of the pending plan, unless none is stored or it is another plan's. */
export async function readablePlanOf(
  client: Client,
  object: Terraform,
  format: 'human' | 'json',
): Promise<string | undefined> {
  const id = object.status?.plan?.pending ?? '';
  const location = { ...planLocation(object, format), annotations: { [SAVED_PLAN]: id } };
  if (format === 'json') {
    const stored = await load(client, location).catch((error: unknown) => {
      if (!(error instanceof DamagedError)) throw error;
    });
    return stored?.contents.toString();
  }
  const indexOf = ({ metadata }: ConfigMap): number => Number(metadata.annotations?.[`${GROUP}/plan-chunk`] ?? 0);
  const parts = await client.list(ConfigMap, {
    namespace: location.namespace,
    labels: { matchLabels: location.labels },
  });
  parts.sort((a, b) => indexOf(a) - indexOf(b));
  const isWhole = parts.every(
    (part, index) => indexOf(part) === index && part.metadata.annotations?.[SAVED_PLAN] === id,
  );
  return isWhole && parts.length > 0 ? parts.map(({ data }) => data?.[location.key]).join('') : undefined;
}
