import type { Terraform } from './resources.ts';

/** In a Secret of outputs, `<key>__type` marks `<key>` as JSON and holds its type. */
export const TYPE_SUFFIX = '__type';

/** Reads `name` or `name:other`. */
export function parseRenaming(entry: string): { from: string; to: string } {
  const [from = '', to = from, ...extra] = entry.split(':');
  if (from === '' || to === '' || extra.length > 0) throw new Error(`"${entry}" is neither "name" nor "name:newName"`);
  return { from, to };
}

/** The keys that the last pass wrote to the outputs Secret. */
export function formerKeys({ spec: { writeOutputsToSecret: target }, status }: Terraform): string[] {
  const { outputsSecret, availableOutputs = [], lastAppliedRevision } = status ?? {};
  if (outputsSecret) return outputsSecret.name === target?.name ? outputsSecret.keys : [];
  // Earlier controllers recorded only the names of the outputs.
  const names = target?.outputs?.length || !lastAppliedRevision ? [] : availableOutputs;
  return names.flatMap((name) => [name, name + TYPE_SUFFIX]);
}
