import { isJsonObject, isList } from '@pentad/shared-runtime';

const MASK = '***';
/** Hiding anything shorter would only garble the text around it. */
const SHORTEST = 4;
const COMMON = new Set(['true', 'false', 'null']);

/** Learns the secret values of a run, and takes them out of whatever leaves the runner. */
export class Redactor {
  readonly #secrets = new Set<string>();

  /** Each string in `value` is hidden whole, line by line, and as JSON, HCL, a URL or base64 would spell it. */
  add(value: unknown): void {
    if (isList(value) || isJsonObject(value)) for (const item of Object.values(value)) this.add(item);
    if (typeof value !== 'string' || value.length < SHORTEST || COMMON.has(value)) return;
    const quoted = JSON.stringify(value).slice(1, -1);
    const spellings = [
      ...value.split('\n').map((line) => line.trim()),
      value,
      quoted,
      quoted.replace(/([$%])\{/g, '$1$1{'),
      encodeURIComponent(value.toWellFormed()),
      Buffer.from(value).toString('base64'),
    ];
    for (const spelling of spellings) if (spelling.length >= SHORTEST) this.#secrets.add(spelling);
  }

  isSecret(text: string): boolean {
    return this.#secrets.has(text);
  }

  redact(text: string): string {
    // Marking first, and masking after, also hides secrets that overlap.
    const spans: [number, number][] = [];
    for (const secret of this.#secrets) {
      for (const { index, 0: found } of occurrences(text, secret)) spans.push([index, index + found.length]);
    }
    let [redacted, position] = ['', 0];
    for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
      if (start >= position) redacted += text.slice(position, start) + MASK;
      position = Math.max(position, end);
    }
    return redacted + text.slice(position);
  }
}

const LONGEST_WRAPPED = 1000;

function* occurrences(text: string, secret: string): Generator<{ index: number; 0: string }> {
  if (secret.includes(' ') && secret.length <= LONGEST_WRAPPED) {
    // The CLI wraps its messages at spaces.
    const words = secret.split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    yield* text.matchAll(new RegExp(words.filter(Boolean).join('\\s+') || '(?!)', 'g'));
    return;
  }
  for (let index = text.indexOf(secret); index >= 0; index = text.indexOf(secret, index + 1))
    yield { index, 0: secret };
}
