import { isIP } from 'node:net';
import { parseDuration } from '../base/duration.ts';

export interface Flag<T = unknown> {
  description: string;
  /** As a user would type it. */
  defaultText: string;
  /** What follows the name in `--help`. A flag with none is a boolean, and needs no value. */
  placeholder?: string;
  /** Repeats add up instead of replacing each other. */
  repeatable?: boolean;
  parse(text: string): T;
}

export type Flags = Record<string, Flag>;
export type FlagValues<F extends Flags> = { [Name in keyof F]: ReturnType<F[Name]['parse']> };

export interface ListenAddress {
  /** Absent: every interface. */
  host?: string;
  port: number;
}

/** Go's spellings of a boolean. */
export function parseBoolean(text: string): boolean {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  if (/^(0|f|F|false|False|FALSE)$/.test(text)) return false;
  throw new Error(`"${text}" is neither true nor false`);
}

function parseInteger(text: string, min: number, max = Number.MAX_SAFE_INTEGER): number {
  if (!/^[+-]?\d+$/.test(text)) throw new Error(`"${text}" is not a whole number`);
  if (Number(text) < min) throw new Error(`${text} is less than ${min}`);
  if (Number(text) > max) throw new Error(`${text} is more than ${max}`);
  return Number(text);
}

function parseAddress(text: string): ListenAddress | undefined {
  if (text === '0' || text === '') return undefined;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d+)$/.exec(text) ?? [];
  if (port === undefined || (bracketed !== undefined && !isIP(bracketed))) {
    throw new Error(`"${text}" is not an address such as :8080, 127.0.0.1:8080 or [::1]:8080`);
  }
  if (Number(port) === 0) return undefined;
  return { host: bracketed ?? (plain === '' ? undefined : plain), port: parseInteger(port, 0, 65535) };
}

function parseList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

function parseGates<Gate extends string>(
  text: string,
  defaults: Record<Gate, boolean>,
  inert: readonly string[],
): Record<Gate, boolean> {
  const gates: Record<string, boolean> = { ...defaults };
  for (const item of parseList(text)) {
    const [name = '', value, ...extra] = item.split('=').map((part) => part.trim());
    if (value === undefined || extra.length > 0)
      throw new Error(`"${item}" is not of the form Name=true or Name=false`);
    if (!Object.hasOwn(defaults, name) && !inert.includes(name)) {
      throw new Error(`unknown gate "${name}"; the gates are: ${Object.keys(defaults).join(', ') || 'none'}`);
    }
    gates[name] = parseBoolean(value);
  }
  return gates;
}

/** The kinds of flag. Each takes its default and its description. */
export const flag = {
  string: (defaultText: string, description: string): Flag<string> => ({
    description,
    defaultText,
    placeholder: 'string',
    parse: (text) => text,
  }),
  boolean: (value: boolean, description: string): Flag<boolean> => ({
    description,
    defaultText: String(value),
    parse: parseBoolean,
  }),
  integer: (
    value: number,
    description: string,
    { min = 0, max }: { min?: number; max?: number } = {},
  ): Flag<number> => ({
    description,
    defaultText: String(value),
    placeholder: 'int',
    parse: (text) => parseInteger(text, min, max),
  }),
  number: (value: number, description: string): Flag<number> => ({
    description,
    defaultText: String(value),
    placeholder: 'number',
    parse(text) {
      if (text.trim() === '' || !Number.isFinite(Number(text))) throw new Error(`"${text}" is not a number`);
      return Number(text);
    },
  }),
  /** The value is in milliseconds. */
  duration: (defaultText: string, description: string): Flag<number> => ({
    description,
    defaultText,
    placeholder: 'duration',
    parse(text) {
      const durationMs = parseDuration(text);
      if (durationMs < 0) throw new Error(`${text} is negative`);
      return durationMs;
    },
  }),
  /** `0` turns the listener off. */
  address: (defaultText: string, description: string): Flag<ListenAddress | undefined> => ({
    description,
    defaultText,
    placeholder: 'host:port',
    parse: parseAddress,
  }),
  /** The first choice is the default. */
  choice: <const Choice extends string>(
    choices: readonly [Choice, ...Choice[]],
    description: string,
  ): Flag<Choice> => ({
    description,
    defaultText: choices[0],
    placeholder: choices.join('|'),
    parse(text) {
      const choice = choices.find((candidate) => candidate === text);
      if (choice === undefined) throw new Error(`"${text}" is none of ${choices.join(', ')}`);
      return choice;
    },
  }),
  list: (description: string): Flag<string[]> => ({
    description,
    defaultText: '',
    placeholder: 'a,b',
    repeatable: true,
    parse: parseList,
  }),
  /** `inert` gates are accepted and change nothing. */
  featureGates: <Gate extends string>(
    defaults: Record<Gate, boolean>,
    inert: readonly string[] = [],
  ): Flag<Record<Gate, boolean>> => ({
    description: 'Features to turn on or off.',
    defaultText: Object.entries<boolean>(defaults)
      .map(([name, enabled]) => `${name}=${enabled}`)
      .join(),
    placeholder: 'Name=bool,...',
    repeatable: true,
    parse: (text) => parseGates(text, defaults, inert),
  }),
};
