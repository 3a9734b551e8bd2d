import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Reads a user's file as kubectl does: UTF-8, or UTF-16 with a byte order mark, as Windows PowerShell writes it. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}
