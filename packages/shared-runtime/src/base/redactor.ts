import { isJsonObject, isList } from './json.ts';

const COMMON = new Set(['true', 'false', 'null']);
const LONGEST_WRAPPED = 1000;

interface Span {
  start: number;
  end: number;
}

/** Learns secret values, and takes them out of text that users will read. */
export class Redactor {
  readonly #masks = new Map<string, string>();
  readonly #shortest: number;

  /** Hiding a value shorter than `shortest` would only garble the text around it. */
  constructor({ shortest = 4 } = {}) {
    this.#shortest = shortest;
  }

  /** Each string in `value` is hidden whole, line by line, and as JSON, HCL, a URL or base64 would spell it. */
  add(value: unknown, mask = '***'): void {
    if (isList(value) || isJsonObject(value)) for (const item of Object.values(value)) this.add(item, mask);
    if (typeof value !== 'string' || value.length < this.#shortest || COMMON.has(value)) return;
    for (const spelling of spellingsOf(value)) if (spelling.length >= this.#shortest) this.#masks.set(spelling, mask);
  }

  isSecret(text: string): boolean {
    return this.#masks.has(text);
  }

  redact(text: string): string {
    // Marking first, and masking after, also hides secrets that overlap.
    const spans = [...this.#masks].flatMap(([secret, mask]) =>
      Array.from(occurrences(text, secret), (span) => ({ ...span, mask })),
    );
    let [redacted, position] = ['', 0];
    for (const { start, end, mask } of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
      if (start >= position) redacted += text.slice(position, start) + mask;
      position = Math.max(position, end);
    }
    return redacted + text.slice(position);
  }
}

function spellingsOf(value: string): string[] {
  const quoted = JSON.stringify(value).slice(1, -1);
  return [
    ...value.split('\n').map((line) => line.trim()),
    value,
    quoted,
    quoted.replace(/([$%])\{/g, '$1$1{'),
    encodeURIComponent(value.toWellFormed()),
    Buffer.from(value).toString('base64'),
  ];
}

function* occurrences(text: string, secret: string): Generator<Span> {
  if (secret.includes(' ') && secret.length <= LONGEST_WRAPPED) {
    // Programs wrap their messages at spaces.
    const words = secret.split(/\s+/).filter(Boolean);
    // A pattern is slow to compile, and a long secret has one for each line.
    if (words.length === 0 || !words.every((word) => text.includes(word))) return;
    const pattern = new RegExp(words.map((word) => RegExp.escape(word)).join('\\s+'), 'g');
    for (const { index, 0: found } of text.matchAll(pattern)) yield { start: index, end: index + found.length };
    return;
  }
  for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + 1)) {
    yield { start, end: start + secret.length };
  }
}
