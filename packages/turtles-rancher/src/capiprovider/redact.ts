import { ownValue, Redactor } from '@pentad/shared-runtime/data';
import type { Variables } from '../render/substitute.ts';

// Anything shorter is a setting such as `true`, and hiding it would garble every message.
const SHORTEST_SECRET = 6;

/** The API server quotes values that it refuses, and any of them may have come from the config Secret. */
export function redact(text: string, variables: Variables, shown: Record<string, string>): string {
  const redactor = new Redactor({ shortest: SHORTEST_SECRET });
  for (const [name, value] of variables) if (ownValue(shown, name) !== value) redactor.add(value, `<${name}>`);
  return redactor.redact(text);
}
