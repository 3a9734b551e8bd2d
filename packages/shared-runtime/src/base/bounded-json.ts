import { TooLargeError } from './bytes.ts';

export interface JsonLimits {
  /** Names the text in errors: "the webhook's reply". */
  subject: string;
  /** A value takes up to 100 bytes in memory, however few it has in the text. 200,000 by default. */
  maxValues?: number;
  /** In place of `JSON.parse`. */
  parse?: (text: string) => unknown;
}

/** Our own functions over JSON recurse. */
const MAX_DEPTH = 500;
const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** Refuses JSON that would be too costly to parse, before it is parsed. */
export function requireBoundedJson(text: string, { subject, maxValues = 200_000 }: JsonLimits): void {
  let [values, depth] = [0, 0];
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = endOfString(text, index);
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA || code === OPEN_LIST || code === OPEN_OBJECT) {
      if (++values > maxValues) throw new TooLargeError(`${subject} has more than the limit of ${maxValues} values`);
      if (code !== COMMA && ++depth > MAX_DEPTH) {
        throw new TooLargeError(`${subject} is nested more than ${MAX_DEPTH} levels deep`);
      }
    }
  }
}

/** Where its closing quote is. Most of a text is strings, and `indexOf` is far quicker than a loop. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/** For JSON from outside. Errors never quote the text, which may be secret. */
export function parseBoundedJson(text: string, limits: JsonLimits): unknown {
  requireBoundedJson(text, limits);
  try {
    return (limits.parse ?? JSON.parse)(text);
  } catch {
    throw new SyntaxError(`${limits.subject} is not JSON`);
  }
}
