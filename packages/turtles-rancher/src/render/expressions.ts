/** Literal text, or a `${...}`. */
export type Part = string | Expression;

export interface Expression {
  name: string;
  /** As written, such as `:=`, `##` or `/%`. `length` stands for `${#name}`, and the empty string for none. */
  operator: string;
  args: Part[];
}

const MAX_DEPTH = 32;
const NAME = /[\p{L}\p{Nd}_]+/uy;
const OPERATOR = /:[=\-?+]|[=:]|\^\^?|,,?|##?|%%?|\/[/#%]?/y;
const DEFAULTING = new Set(['=', ':=', ':-', ':?', ':+']);

// What runs of literal text look like in each place. `${` always starts an expression.
const TOP_TEXT = /\$\$|[^$]+|\$(?!\{)/y;
const TO_BRACE = /(?:[^}$]+|\$(?!\{))+/y;
const TO_COLON = /(?:[^:}$]+|\$(?!\{))+/y;
const PATTERN = /(?:\$\$|\\[\\/]|[^/$\\]+|\\|\$(?!\{))+/y;
const REPLACEMENT = /(?:\$\$|\\[\\/]|[^}$\\]+|\\|\$(?!\{))+/y;

export function isDefaulting({ operator }: Expression): boolean {
  return DEFAULTING.has(operator);
}

/** Splits text into literals and expressions, in the dialect of clusterctl, which is not the shell's. */
export function parseTemplate(text: string): Part[] {
  // Early providers wrote `${ NAME }`.
  return new Parser(text.replace(/\$\{\s*([\w$]+)\s*\}/g, '${$1}')).template();
}

class Parser {
  readonly #text: string;
  #at = 0;
  #depth = 0;

  constructor(text: string) {
    this.#text = text;
  }

  template(): Part[] {
    const parts: Part[] = [];
    while (this.#at < this.#text.length) {
      const literal = this.#take(TOP_TEXT);
      parts.push(literal === '$$' ? '$' : (literal ?? this.#expression()));
    }
    return parts;
  }

  #expression(): Expression {
    this.#expect('${');
    if (++this.#depth > MAX_DEPTH) this.#fail(`nests more than ${MAX_DEPTH} deep`);
    const isLength = this.#skip('#');
    const name = this.#take(NAME) ?? this.#fail('has no name');
    const operator = isLength ? 'length' : (this.#take(OPERATOR) ?? '');
    const args = this.#argumentsOf(operator);
    this.#expect('}');
    this.#depth--;
    return { name, operator, args };
  }

  #argumentsOf(operator: string): Part[] {
    const args: Part[] = [];
    if (DEFAULTING.has(operator)) {
      while (!this.#isNext('}')) args.push(this.#argument(TO_BRACE));
    } else if (operator === ':') {
      args.push(this.#argument(TO_COLON));
      if (this.#take(/:+/y)) args.push(this.#argument(TO_BRACE));
    } else if (operator.startsWith('/')) {
      args.push(unescaped(this.#argument(PATTERN)));
      if (!this.#take(/\/+/y)) this.#fail('lacks the slash before its replacement');
      if (!this.#isNext('}')) args.push(unescaped(this.#argument(REPLACEMENT)));
    } else if (/^[#%]/.test(operator)) args.push(this.#argument(TO_BRACE));
    return args;
  }

  #argument(literal: RegExp): Part {
    return this.#take(literal) ?? this.#expression();
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }

  #isNext(token: string): boolean {
    return this.#text.startsWith(token, this.#at);
  }

  #skip(token: string): boolean {
    const found = this.#isNext(token);
    if (found) this.#at += token.length;
    return found;
  }

  #expect(token: string): void {
    if (!this.#skip(token)) this.#fail('is malformed or not closed');
  }

  #fail(problem: string): never {
    const line = this.#text.slice(0, this.#at).split('\n').length;
    throw new Error(`the variable at line ${line} ${problem}; write $$ for a literal dollar`);
  }
}

function unescaped(part: Part): Part {
  return typeof part === 'string' ? part.replace(/\$(\$)|\\([\\/])/g, '$1$2') : part;
}
