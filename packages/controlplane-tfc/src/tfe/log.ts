import { stripVTControlCharacters } from 'node:util';
import { truncate, type Job } from '@pentad/shared-runtime';
import { Redactor, tryParseJson, valueAt } from '@pentad/shared-runtime/data';

const MAX_LENGTH = 1000;
/** Terraform quotes source lines and the values in them here. */
const SNIPPET = /^\s*(\d+:|[├│])/;
/** The look-behind keeps a long run inside a line from being searched once for each of its characters. */
const OUTER_CONTROLS = /^\p{Cc}+|(?<!\p{Cc})\p{Cc}+$/gu;

/** Each line of each secret is searched for in the whole log, so the two lengths multiply. */
const SMALL_SEARCH = 10_000_000;

export const READ_ERROR: Job<{ log: string; secrets: string[] }, string> = {
  name: 'reading the log of a failed run',
  isSmall: ({ log, secrets }) => secrets.join('').length * (log.length + MAX_LENGTH) <= SMALL_SEARCH,
  run: ({ log, secrets }) => errorIn(log, secrets),
};

/** What a run's log, plain or structured, says went wrong: one line, without `secrets` and without any URL's path. */
export function errorIn(log: string, secrets: readonly string[]): string {
  const lines = stripVTControlCharacters(log)
    .split('\n')
    .flatMap((line) => unstructured(line.replace(OUTER_CONTROLS, '')).split('\n'))
    .map((line) => line.replace(/^[│╷╵] ?/, ''));
  const first = lines.findIndex((line) => line.startsWith('Error:'));
  const text = oneLine(
    lines
      .slice(first < 0 ? -5 : first)
      .filter((line) => !SNIPPET.test(line))
      .join(' '),
  );
  const redactor = new Redactor();
  redactor.add(secrets, '(sensitive)');
  return truncate(
    redactor.redact(text).replace(/\b(https?:\/\/)(?:[^\s/@]*@)?([^\s/"']+)[^\s"']*/g, '$1$2'),
    MAX_LENGTH,
  );
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

function unstructured(line: string): string {
  const record = line.startsWith('{') ? tryParseJson(line) : undefined;
  if (record === undefined) return line;
  if (valueAt(record, ['@level']) !== 'error') return '';
  const parts = [valueAt(record, ['@message']), valueAt(record, ['diagnostic', 'detail'])];
  return parts.filter((part) => typeof part === 'string').join('\n');
}
