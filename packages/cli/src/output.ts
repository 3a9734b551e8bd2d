import { styleText } from 'node:util';
import { printable } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';

export const DATA_FORMATS = ['text', 'json', 'yaml'] as const;
export type DataFormat = (typeof DATA_FORMATS)[number];

const AGE_UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;

export function print(format: DataFormat, data: unknown, asText: () => string): void {
  if (format === 'json') process.stdout.write(`${JSON.stringify(data, null, 2)}\n`);
  else process.stdout.write(format === 'yaml' ? formatYamlDocuments([data]) : asText());
}

export function warn(lines: Iterable<string>): void {
  for (const line of lines) process.stderr.write(`${printable(line)}\n`);
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim();
}

/** `styleText` adds colour only on a terminal, and honours NO_COLOR. */
export function styleState(state: string): string {
  return styleText(/^(Paused|NeedsApproval|Degraded|Hidden)/.test(state) ? 'yellow' : 'red', state);
}

/** Pads each cell but the last to its column's width. */
export function aligned(rows: readonly (readonly string[])[]): string[][] {
  const widths =
    rows[0]?.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0)) ?? [];
  return rows.map((row) =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd(widths[column] ?? 0) : cell)),
  );
}

export function ageOf(time: string | undefined, now: number): string {
  const seconds = Math.max(0, (now - Date.parse(time ?? '')) / 1000);
  if (Number.isNaN(seconds)) return '-';
  const [unit, length] = AGE_UNITS.find(([, each]) => seconds >= 2 * each) ?? ['s', 1];
  return `${Math.floor(seconds / length)}${unit}`;
}
