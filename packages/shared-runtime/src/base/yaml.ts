import { Composer, Lexer, LineCounter, Parser, stringify, type CST, type Document, type Tags } from 'yaml';
import { formatBytes, MIB, TooLargeError } from './bytes.ts';

const MAX_BYTES = 32 * MIB;
/** It holds the largest CRD that etcd can store. */
const MAX_DOCUMENT_TOKENS = 400_000;
const MAX_DEPTH = 200;
const MAX_ALIAS_EXPANSION = 10_000;

// kubectl reads YAML 1.1, but leaves dates and base-60 numbers such as 12:30 as strings.
const asKubectlReads = (tags: Tags): Tags =>
  tags
    .filter((tag) => typeof tag === 'string' || (tag.format !== 'TIME' && !tag.tag.endsWith(':timestamp')))
    .map(needingDigits);

// The library takes `.` and `e5` for floats, and reads them as NaN.
function needingDigits(tag: Tags[number]): Tags[number] {
  if (typeof tag === 'string' || tag.collection || !tag.tag.endsWith(':float') || !tag.test) return tag;
  return { ...tag, test: new RegExp(`(?=^[-+]?\\.?\\d)${tag.test.source}`) };
}

// A key that is the text `<<` would be written as a merge.
const quotingMerges = (tags: Tags): Tags =>
  tags.map((tag) =>
    typeof tag !== 'string' && !tag.collection && tag.tag.endsWith(':merge')
      ? { ...tag, stringify: () => '"<<"' }
      : tag,
  );

export interface YamlLimits {
  /** Of the text, also with its aliases expanded. 32 MiB by default. */
  maxBytes?: number;
  /**
   * In the whole text: a line of `key: value` has about seven. Each costs up to 400 bytes and 5 microseconds while its
   * document is read. Without it there is only the limit of 400,000 in one document, so read the text in a job.
   */
  maxTokens?: number;
}

/**
 * Reads YAML documents as kubectl does, leaving out empty ones. `subject` names the text in errors, which give a
 * position but never quote it: it may hold secrets.
 */
export function parseYamlDocuments(text: string, subject: string, limits: YamlLimits = {}): unknown[] {
  const { maxBytes = MAX_BYTES, maxTokens = Infinity } = limits;
  if (Buffer.byteLength(text) > maxBytes) throw new TooLargeError(`${subject} is larger than ${formatBytes(maxBytes)}`);
  const lines = new LineCounter();
  // The library's warnings would quote the text on standard error.
  const composer = new Composer({
    logLevel: 'error',
    version: '1.1',
    customTags: asKubectlReads,
    uniqueKeys: false,
    stringKeys: false,
  });
  const measure = lengthLimiter(subject, maxBytes);
  const values = composer.compose(boundedYamlTokens(text, { subject, maxTokens, lines })).map((document) => {
    const [problem] = document.errors;
    if (!problem) return toValue(document, subject, measure);
    const { line, col } = lines.linePos(problem.pos[0]);
    const cause = problem.code.toLowerCase().replaceAll('_', ' ');
    throw new Error(`${subject} is not valid YAML: ${cause} at line ${line}, column ${col}`);
  });
  return values.filter((value) => value !== null && value !== undefined).toArray();
}

/** Yields one document's syntax tree at a time, and stops as soon as one passes a limit. */
function* boundedYamlTokens(
  text: string,
  { subject, maxTokens, lines }: { subject: string; maxTokens: number; lines: LineCounter },
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  let [total, count] = [0, 0];
  lines.addNewLine(0);
  // A lone carriage return is a line break in YAML, though not to the library. It also trips on a mark before a list.
  for (const lexeme of new Lexer().lex(text.replace(/^\uFEFF/, '').replace(/\r(?!\n)/g, '\n'))) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'document') count = 0;
      yield token;
    }
    if (++total > maxTokens) throw new TooLargeError(`${subject} has more than ${maxTokens} tokens`);
    if (++count > MAX_DOCUMENT_TOKENS) {
      throw new TooLargeError(`${subject} has more than ${MAX_DOCUMENT_TOKENS} tokens in one document`);
    }
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > MAX_DEPTH + 2) {
      throw new TooLargeError(`${subject} is nested more than ${MAX_DEPTH} levels deep`);
    }
  }
  yield* parser.end();
}

type Replacer = (this: unknown, key: string, value: unknown) => unknown;

/** Adds up all that it is given. The library counts aliases, but not the length of what they stand for. */
function lengthLimiter(subject: string, maxLength: number): Replacer {
  let length = 0;
  return function (key, value) {
    length += (Array.isArray(this) ? 0 : key.length) + (typeof value === 'string' ? value.length : 1);
    if (length <= maxLength) return value;
    throw new TooLargeError(
      `${subject} expands to more than the limit of ${formatBytes(maxLength)} through its aliases`,
    );
  };
}

function toValue(document: Document, subject: string, measure: Replacer): unknown {
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSION });
    // Through JSON, so that aliased nodes stop sharing one object and a cycle is refused.
    return JSON.parse(JSON.stringify(value ?? null, measure));
  } catch (error) {
    if (error instanceof TooLargeError) throw error;
    // eslint-disable-next-line preserve-caught-error -- The library's message may quote the text.
    throw new Error(`${subject} has a YAML alias that is undefined, circular or expands too far`);
  }
}

/** Writes documents so that kubectl, which reads `no` and `on` as booleans, gets the same values back. */
export function formatYamlDocuments(documents: readonly unknown[]): string {
  return documents
    .map((document) =>
      stringify(document, { version: '1.1', customTags: quotingMerges, lineWidth: 0, aliasDuplicateObjects: false }),
    )
    .join('---\n');
}
