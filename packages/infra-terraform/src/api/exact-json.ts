import { isJsonObject, isList } from '@pentad/shared-runtime/data';

/** A JSON number that a JavaScript number would round. `JSON.stringify` writes its digits as they were read. */
export interface ExactNumber {
  readonly rawJSON: string;
}

/** What Node has and TypeScript's library does not declare yet. */
const json = JSON as unknown as {
  rawJSON(text: string): ExactNumber;
  isRawJSON(value: unknown): value is ExactNumber;
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
};

const ALWAYS_EXACT_DIGITS = 15;

export function exactNumber(text: string): number | ExactNumber {
  const value = Number(text);
  const isShort = text.length <= ALWAYS_EXACT_DIGITS && Number.isFinite(value);
  return isShort || (String(value) === text && Math.abs(value) < 2 ** 53) ? value : json.rawJSON(text);
}

export function isExactNumber(value: unknown): value is ExactNumber {
  return json.isRawJSON(value);
}

/** `JSON.parse`, with no number rounded. Its error never quotes the text, which may be secret. */
export function parseExactJson(text: string): unknown {
  try {
    return json.parse(text, (_key, value, { source = '' }) =>
      typeof value === 'number' ? exactNumber(source) : value,
    );
  } catch {
    throw new SyntaxError('it is not JSON');
  }
}

/** Whether `JSON.parse` may have rounded an integer in this value. */
export function hasUnsafeInteger(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return (isList(value) || isJsonObject(value)) && Object.values(value).some(hasUnsafeInteger);
}
