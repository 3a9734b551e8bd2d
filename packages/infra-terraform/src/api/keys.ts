/** In a Secret of outputs, `<key>__type` marks `<key>` as JSON and holds its type. */
export const TYPE_SUFFIX = '__type';

/** Reads `name` or `name:other`. */
export function parseRenaming(entry: string): { from: string; to: string } {
  const [from = '', to = from, ...extra] = entry.split(':');
  if (from === '' || to === '' || extra.length > 0) throw new Error(`"${entry}" is neither "name" nor "name:newName"`);
  return { from, to };
}
