import { isJsonObject, isList, Redactor } from '@pentad/shared-runtime';

const MASK = '***';
/** Such a value is also part of other words and numbers, so it is never looked for inside them. */
const WORD = /^([A-Za-z][a-z]{3,11}|\d{4,5})$/;
const NAMES_A_CREDENTIAL = /pass|pw|secret|token|key|cred|auth|pin$/i;
/** The start of a plan's line that names a resource or an attribute. */
const LABEL = /^ {2}# .*|^[-+~<=/ ]+(?:resource|data) "[\w-]+" "[\w-]+"|^[-+~ ]+[\w-]+ +(?:= |\{$)/;
/** Their results are parts of their arguments, which are already known to be secret or not. */
const SELECTORS = new Set(
  `index get first last rest initial list dict append prepend concat reverse uniq without compact sortAlpha keys values
   pick omit merge mergeOverwrite dig pluck deepCopy tuple push unset set default coalesce ternary kindOf len`.split(
    /\s+/,
  ),
);

/** The secret values of one pass, and how to take them out of what users read without garbling the rest. */
export class Secrets {
  readonly #redactor = new Redactor();
  /** Words that are credentials. */
  readonly #passwords = new Set<string>();
  /** Words such as `prod`, which Secrets hold too. */
  readonly #plainWords = new Set<string>();
  /** Also the pieces that are too short to hide, since a template can join them again. */
  readonly #derived = new Set<string>();

  /** `key` is the name that a Secret has for the value. With none, it counts as a credential. */
  add(value: unknown, key = 'secret'): void {
    if (isList(value) || isJsonObject(value)) {
      for (const [name, item] of Object.entries(value)) this.add(item, `${key} ${name}`);
    }
    if (typeof value !== 'string' || ['true', 'false', 'null'].includes(value)) return;
    const word = value.trim();
    const isCredential = NAMES_A_CREDENTIAL.test(key);
    if (!WORD.test(word)) this.#redactor.add(value);
    else (isCredential ? this.#passwords : this.#plainWords).add(word);
    if (isCredential && WORD.test(word)) this.#redactor.add(Buffer.from(value).toString('base64'));
  }

  /** Follows the calls in a template: what a function makes from a secret is a secret. */
  readonly trace = (name: string, args: unknown[], result: unknown): void => {
    if (SELECTORS.has(name) || !leavesOf(args).some((text) => this.#isCredential(text))) return;
    for (const text of leavesOf(result)) {
      this.#derived.add(text);
      this.add(text);
    }
  };

  isSecret(text: string): boolean {
    return this.#redactor.isSecret(text) || this.#passwords.has(text) || this.#plainWords.has(text);
  }

  /** For logs and errors, where a value can stand anywhere. */
  redact(text: string): string {
    return this.#hideValues(text).replace(/[^\s"']+/g, (word) => (this.#plainWords.has(word) ? MASK : word));
  }

  /** Leaves the addresses, the names of attributes and the CLI's own words. */
  redactPlan(text: string): string {
    return text.replace(/^ .*|^[-+]\/[-+] .*/gm, (line) => {
      const label = LABEL.exec(line)?.[0] ?? '';
      const [hidden, hiddenLabel] = [this.#hideValues(line), this.#hideValues(label)];
      // Otherwise a secret reaches across the label's end, and the label is part of it.
      return hidden.startsWith(hiddenLabel) ? this.redactKeys(label) + hidden.slice(hiddenLabel.length) : hidden;
    });
  }

  /** In an address, only the key of an instance can be a value. */
  redactKeys(text: string): string {
    return text.replace(/(?<=\[")(?:[^"\\]|\\.)*(?="\])/g, (key) => (this.#isCredential(key) ? MASK : key));
  }

  #hideValues(text: string): string {
    return this.#redactor
      .redact(text)
      .replace(/[A-Za-z0-9]+/g, (word) => (this.#passwords.has(word) ? MASK : word))
      .replace(/(?<=")\w+(?=")/g, (word) => (this.#plainWords.has(word) ? MASK : word));
  }

  #isCredential(text: string): boolean {
    return text !== '' && (this.#derived.has(text) || this.#hideValues(text) !== text);
  }
}

function leavesOf(value: unknown): string[] {
  if (isList(value) || isJsonObject(value)) return Object.values(value).flatMap(leavesOf);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}
