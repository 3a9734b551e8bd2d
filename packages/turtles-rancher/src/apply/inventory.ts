import { gunzipSync, gzipSync } from 'node:zlib';
import {
  beside,
  encodeSecretData,
  ownerReference,
  parseWith,
  Secret,
  secretBytes,
  type Client,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { jsonEqual, MIB, parseBoundedJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { GROUP } from '../api/names.ts';
import { groupKindOf, type Manifest } from '../render/manifest.ts';

const KEY = 'inventory.json.gz';
const SECRET_TYPE = `${GROUP}/inventory`;
const MAX_BYTES = 8 * MIB;
/** More than entries of that many bytes have. */
const MAX_VALUES = 750_000;

const entrySchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  /** The provider label that it was given. */
  label: z.string(),
  /** Digests of what was sent, and of the fields that we held afterwards. Absent until it is applied. */
  sent: z.string().optional(),
  held: z.string().optional(),
});
export type Entry = z.output<typeof entrySchema>;

const inventorySchema = z.object({
  /** A digest of all that the objects were rendered from. Absent while they are being applied. */
  inputs: z.string().optional(),
  /** The version that was last applied in full, which a restore without the status must not go back from. */
  version: z.string().optional(),
  entries: z.array(entrySchema),
  /** The labels of other providers that hold objects of this bundle. Those fall to this one when the holder goes. */
  sharedWith: z.array(z.string()).optional(),
});

/** What was applied for a provider. It spares a converged provider all rendering, and a deleted one any download. */
export type Inventory = z.output<typeof inventorySchema>;

/** All namespaced objects lie in the provider's namespace, so kind and name suffice. */
export function identityOf(object: Entry | Pick<Manifest, 'apiVersion' | 'kind' | 'metadata'>): string {
  return `${groupKindOf(object)} ${'metadata' in object ? object.metadata.name : object.name}`;
}

/** A Secret, because its digests cover credentials. */
export function inventoryRef(provider: CAPIProvider): ObjectRef {
  return beside(provider, `capiprovider-${provider.metadata.name}-inventory`);
}

/** `undefined` if there is none that can be read. The next apply makes it again. */
export async function loadInventory(client: Client, provider: CAPIProvider): Promise<Inventory | undefined> {
  const secret = await client.find(Secret, inventoryRef(provider));
  const packed = secret && secretBytes(secret, KEY);
  return packed && unpackInventory(packed);
}

export function unpackInventory(packed: Uint8Array): Inventory | undefined {
  const subject = 'the inventory';
  try {
    const text = gunzipSync(packed, { maxOutputLength: MAX_BYTES }).toString();
    return parseWith(inventorySchema, parseBoundedJson(text, { subject, maxValues: MAX_VALUES }), subject);
  } catch {
    return undefined;
  }
}

export async function saveInventory(
  client: Client,
  provider: CAPIProvider,
  { before, after }: { before: Inventory | undefined; after: Inventory },
): Promise<void> {
  if (jsonEqual(before, after)) return;
  await client.apply(Secret, {
    metadata: { ...inventoryRef(provider), ownerReferences: [ownerReference(provider)] },
    type: SECRET_TYPE,
    data: encodeSecretData({ [KEY]: gzipSync(JSON.stringify(after)) }),
  });
}
