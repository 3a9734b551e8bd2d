import { pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';
import { describeError } from './errors.ts';
import type { JsonObject } from './json.ts';

export type { Logger } from 'pino';

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error'] as const;

export interface LoggerOptions {
  level?: (typeof LOG_LEVELS)[number] | 'silent';
  format?: 'json' | 'text';
  /** A JSON record has its time under this key too. */
  timeAlias?: string;
  /** Standard error by default, which leaves standard output to commands. */
  destination?: DestinationStream;
}

/** One line per record. An `error` field is logged as its message and causes, never as the whole object. */
export function createLogger({ level = 'info', format = 'json', timeAlias, destination }: LoggerOptions = {}): Logger {
  const output = destination ?? process.stderr;
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      mixin: () => (timeAlias && format === 'json' ? { [timeAlias]: new Date().toISOString() } : {}),
      formatters: { level: (label) => ({ level: label }) },
      serializers: { error: describeError, err: describeError },
    },
    format === 'json' ? output : { write: (line) => output.write(asText(line)) },
  );
}

function asText(line: string): string {
  const { time, level, msg, ...fields } = JSON.parse(line) as JsonObject;
  const pairs = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  return `${String(time)} ${String(level).toUpperCase()} ${JSON.stringify(msg ?? '')}${pairs.join('')}\n`;
}
