const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const TERM = String.raw`(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)`;
// Go counts nanoseconds in 63 bits.
const LONGEST_MS = 2 ** 63 / 1e6;
const DURATION = new RegExp(`^[+-]?(?:0|(?:${TERM})+)$`);

/** Reads a Go duration such as `1h30m` or `500ms`, in milliseconds. */
export function parseDuration(text: string): number {
  if (!DURATION.test(text)) throw new Error(`"${text}" is not a duration such as 500ms, 30s or 1h30m`);
  let totalMs = 0;
  for (const [, amount, unit = ''] of text.matchAll(new RegExp(TERM, 'g'))) {
    totalMs += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  if (totalMs > LONGEST_MS) throw new Error(`"${text}" is longer than 292 years, the limit of a duration`);
  return text.startsWith('-') && totalMs > 0 ? -totalMs : totalMs;
}

/** The shortest Go duration for `durationMs`, to the millisecond. */
export function formatDuration(durationMs: number): string {
  const totalMs = Math.round(Math.abs(durationMs));
  if (totalMs === 0) return '0s';
  const sign = durationMs < 0 ? '-' : '';
  if (totalMs < 1000) return `${sign}${totalMs}ms`;
  const terms = {
    h: Math.floor(totalMs / 3_600_000),
    m: Math.floor(totalMs / 60_000) % 60,
    s: (totalMs % 60_000) / 1000,
  };
  return Object.entries(terms).reduce((text, [unit, amount]) => (amount ? `${text}${amount}${unit}` : text), sign);
}
