import { median } from './measure.ts';

/** One line of the table in docs/performance.md. */
export interface Row {
  measure: string;
  /** The figures behind `result`. */
  figures: string;
  result: string;
  target: string;
  met: boolean;
}

export function figure(value: number): string {
  return Number(value.toPrecision(Math.max(3, Math.ceil(Math.log10(Math.abs(value) + 1))))).toLocaleString('en');
}

/** `unit` follows both the result and the limit: `×`, ` s`, ` MiB`. */
export function atMost(
  limit: number,
  { measure, value, unit, figures = '' }: { measure: string; value: number; unit: string; figures?: string },
): Row {
  return { measure, figures, result: figure(value) + unit, target: `${limit}${unit}`, met: value <= limit };
}

/** The median, and in brackets the least and the greatest. */
export function spread(values: readonly number[], unit: string): string {
  return `${figure(median(values))}${unit} (${figure(Math.min(...values))}–${figure(Math.max(...values))})`;
}

export function tableOf(rows: readonly Row[]): string {
  const lines = [
    ['Measure', 'Figures', 'Result', 'At most', 'Met'],
    ['---', '---', '---', '---', '---'],
    ...rows.map(({ measure, figures, result, target, met }) => [
      measure,
      figures,
      result,
      target,
      met ? 'yes' : '**no**',
    ]),
  ];
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
