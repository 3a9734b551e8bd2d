/** `*`, or a test for one character. */
type Token = '*' | ((character: string) => boolean);

const MAX_STEPS = 1_000_000;
const TOKEN = /\\(.)|\[(\^?)((?:\\.|[^\]\\])+)\]|(.)/gsu;
const RANGE = /\\?(.)(?:-\\?(.))?/gsu;

/** `undefined` for a malformed pattern, which matches nothing. */
function tokenize(pattern: string): Token[] | undefined {
  const tokens: Token[] = [];
  for (const [, escaped, negated, members, plain] of pattern.matchAll(TOKEN)) {
    if (plain === '[' || plain === '\\') return undefined;
    if (members !== undefined) {
      const ranges = [...members.matchAll(RANGE)];
      const isMember = (c: string): boolean => ranges.some(([, low = '', high = low]) => low <= c && c <= high);
      tokens.push(negated ? (c) => !isMember(c) : isMember);
    } else if (plain === '*') tokens.push('*');
    else tokens.push((c) => plain === '?' || c === (escaped ?? plain));
  }
  return tokens;
}

/** Removes the shortest or longest non-empty match of a glob from one end. It never backtracks. */
export function trimGlob(text: string, pattern: string, where: { suffix: boolean; longest: boolean }): string {
  if (text.length * pattern.length > MAX_STEPS)
    throw new Error(`a glob needs more than the limit of ${MAX_STEPS} steps`);
  const fromTheEnd = <T>(items: T[]): T[] => (where.suffix ? items.toReversed() : items);
  const tokens = tokenize(pattern);
  if (!tokens) return text;
  const characters = fromTheEnd(Array.from(text));
  // Whether the tokens so far match the first `length` characters.
  let matches = Array.from({ length: characters.length + 1 }, (_, length) => length === 0);
  for (const token of fromTheEnd(tokens)) {
    const before = matches;
    const shortest = before.indexOf(true);
    if (shortest < 0) return text;
    matches = before.map((_, length) =>
      token === '*' ? length >= shortest : before[length - 1] === true && token(characters[length - 1] ?? ''),
    );
  }
  const length = where.longest ? matches.lastIndexOf(true) : matches.indexOf(true, 1);
  return fromTheEnd(characters.slice(Math.max(0, length))).join('');
}
