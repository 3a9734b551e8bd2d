import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { Client } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import type { Terraform } from '../api/resources.ts';
import { save } from '../storage/document.ts';
import { debugLogLocation } from '../storage/locations.ts';

const MAX_BYTES = 8 * MIB;

/** Providers log whole requests and replies, which no redaction can cover. So the log's end goes into a Secret. */
export async function storeDebugLog(client: Client, object: Terraform, file: string): Promise<void> {
  const size = (await stat(file).catch(() => undefined))?.size ?? 0;
  if (size === 0) return;
  await save(
    client,
    debugLogLocation(object),
    await buffer(createReadStream(file, { start: Math.max(0, size - MAX_BYTES) })),
  );
}
