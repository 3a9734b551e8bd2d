import * as z from 'zod';
import { int32 } from '../api/schemas.ts';

const MAX_NAMED = 5;

export const autoApproveSchema = z
  .object({
    destroy: int32()
      .min(0)
      .optional()
      .describe('The most resources that a plan may destroy or replace. No limit when it is absent.'),
    protect: z
      .array(z.string().min(1).max(512))
      .max(100)
      .optional()
      .describe(
        'Addresses that a plan may not destroy or replace, such as `azurerm_postgresql_*` or `module.db`. ' +
          '`*` stands for any text. A pattern matches in every module, and covers instances and submodules.',
      ),
  })
  .describe('Limits automatic approval. A plan past these limits waits for a person.');

export type AutoApprove = z.output<typeof autoApproveSchema>;

/** Why a plan that destroys or replaces these addresses needs a person, if it does. */
export function reasonToHold(policy: AutoApprove | undefined, destroyed: readonly string[]): string | undefined {
  for (const pattern of policy?.protect ?? []) {
    const hit = destroyed.filter((address) => matchesAddress(pattern, address));
    if (hit.length > 0) {
      return `it destroys or replaces ${listAddresses(hit)}, which "${pattern}" in spec.autoApprove.protect covers`;
    }
  }
  if (destroyed.length <= (policy?.destroy ?? Infinity)) return undefined;
  const limit = `spec.autoApprove.destroy allows ${policy?.destroy ?? 0}`;
  return `it destroys or replaces ${destroyed.length} resource(s), and ${limit}: ${listAddresses(destroyed)}`;
}

export function listAddresses(addresses: readonly string[]): string {
  const more = addresses.length > MAX_NAMED ? ` and ${addresses.length - MAX_NAMED} more` : '';
  return addresses.slice(0, MAX_NAMED).join(', ') + more;
}

/** Whether the pattern matches a run of whole steps in the address, with its instance keys or without them. */
export function matchesAddress(pattern: string, address: string): boolean {
  const spellings = [address, address.replace(/\[(?:"(?:[^"\\]|\\.)*"|\d+)\]/g, '')];
  const pieces = pattern.trim().split('*');
  return spellings.some((text) => ['.', '['].some((end) => containsInOrder(`.${text}.`, bounded(pieces, end))));
}

function bounded(pieces: readonly string[], end: string): string[] {
  return pieces.map((piece, index) => `${index === 0 ? '.' : ''}${piece}${index === pieces.length - 1 ? end : ''}`);
}

/** Searches instead of building a regular expression, whose cost would grow with each `*`. */
function containsInOrder(text: string, pieces: readonly string[]): boolean {
  let position = 0;
  for (const piece of pieces) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return true;
}
