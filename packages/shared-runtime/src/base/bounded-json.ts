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
  let [values, depth, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) inString = !inString;
    else if (inString) index += code === BACKSLASH ? 1 : 0;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA || code === OPEN_LIST || code === OPEN_OBJECT) {
      if (++values > maxValues) throw new TooLargeError(`${subject} has more than the limit of ${maxValues} values`);
      if (code !== COMMA && ++depth > MAX_DEPTH) {
        throw new TooLargeError(`${subject} is nested more than ${MAX_DEPTH} levels deep`);
      }
    }
  }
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
