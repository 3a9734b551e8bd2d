import { styleText } from 'node:util';
import { isDestructive, sortChanges, type PlannedChange } from './change.ts';

export const DIFF_FORMATS = ['text', 'json', 'markdown'] as const;

const NONE = 'No changes.\n';
const COLOURS = { '+': 'green', '-': 'red' } as const;

export function formatChanges(unsorted: readonly PlannedChange[], format: (typeof DIFF_FORMATS)[number]): string {
  const changes = sortChanges(unsorted);
  if (format === 'json') return `${JSON.stringify(changes, null, 2)}\n`;
  if (changes.length === 0) return NONE;
  if (format === 'markdown') return `**${summaryOf(changes)}**\n\n${changes.map(asMarkdown).join('')}`;
  return `${changes.map(asText).join('')}\n${summaryOf(changes)}\n`;
}

/** Text from a cluster must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '?');
}

function summaryOf(changes: readonly PlannedChange[]): string {
  const counts = [...Map.groupBy(changes, ({ action }) => action)].map(([action, all]) => `${action}: ${all.length}`);
  return [`destructive: ${changes.filter(isDestructive).length}`, ...counts].join(', ');
}

function asText(change: PlannedChange): string {
  const { action, target, by, reason, diff } = change;
  const word = styleText(isDestructive(change) || action === 'refuse' ? ['bold', 'red'] : 'bold', action.padEnd(8));
  const coloured = (line: string): string => {
    const sign = line[0];
    return sign === '+' || sign === '-' ? styleText(COLOURS[sign], line) : line;
  };
  const details = [...linesOf(reason), ...linesOf(diff).map(coloured)].map((line) => `        ${line}\n`);
  return `${word}${printable(by && by !== target ? `${target} (for ${by})` : target)}\n${details.join('')}`;
}

function asMarkdown(change: PlannedChange): string {
  const { action, target, by, reason, diff } = change;
  const plain = (text: string): string =>
    printable(text)
      .replace(/\s+/g, ' ')
      .replace(/[\\`*_[\]<>|~@#&]/g, '\\$&');
  const word = isDestructive(change) ? `:warning: **${action}**` : `**${action}**`;
  const title = `- ${word} ${plain(target)}${by && by !== target ? ` (for ${plain(by)})` : ''}${reason ? `: ${plain(reason)}` : ''}\n`;
  if (!diff) return title;
  // Longer than any run of backticks in the text, which would end the block.
  const fence = '`'.repeat(Math.max(2, ...(diff.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return title + [`${fence}diff`, ...linesOf(diff), fence].map((line) => `  ${line}\n`).join('');
}

function linesOf(text: string | undefined): string[] {
  return text ? printable(text).split('\n') : [];
}
