import type { Variables } from '../render/substitute.ts';

// Anything shorter is a setting such as `true`, and hiding it would garble every message.
const SHORTEST_SECRET = 6;

/** The API server quotes values that it refuses, and any of them may have come from the config Secret. */
export function redact(text: string, variables: Variables, shown: Record<string, string>): string {
  return [...variables]
    .filter(([name]) => !Object.hasOwn(shown, name) || shown[name] !== variables.get(name))
    .flatMap(([name, value]) => [value.trim(), JSON.stringify(value).slice(1, -1)].map((form) => ({ name, form })))
    .filter(({ form }) => form.length >= SHORTEST_SECRET)
    .sort((a, b) => b.form.length - a.form.length)
    .reduce((hidden, { name, form }) => hidden.replaceAll(form, () => `<${name}>`), text);
}
