import { describeError, SetupError } from '../base/errors.ts';
import { closestName } from '../base/suggest.ts';
import type { Flags, FlagValues } from './flag.ts';

export interface FlagSet<F extends Flags> {
  flags: F;
  /** Other names for flags: alias to flag. */
  aliases?: Record<string, string>;
  /** Flags that only a Go program has a use for. They are accepted, so that existing Deployments start. */
  ignored?: Record<string, 'boolean' | 'value'>;
}

export interface ParsedFlags<F extends Flags> {
  values: FlagValues<F>;
  /** The flags that were typed, by their main names and by the aliases that were used. */
  given: ReadonlySet<string>;
  ignored: string[];
  positionals: string[];
}

/** Reads Go's syntax: `--x=v`, `--x v`, one dash or two, and booleans as `--x` or `--x=false`. */
export function parseFlags<F extends Flags>(set: FlagSet<F>, args: readonly string[]): ParsedFlags<F> {
  const flags = new Map(Object.entries(set.flags));
  const aliases = new Map(Object.entries(set.aliases ?? {}));
  const ignorable = new Map(Object.entries(set.ignored ?? {}));
  const texts = new Map<string, { typed: string; text: string }>();
  const ignored: string[] = [];
  const positionals: string[] = [];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [, spelling, inline] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
    if (spelling === undefined) {
      positionals.push(...(arg === '--' ? rest.splice(0) : [arg]));
      continue;
    }
    const typed = spelling.replaceAll('_', '-');
    const name = aliases.get(typed) ?? typed;
    const flag = flags.get(name);
    if (!flag && !ignorable.has(name)) throw unknownFlag(typed, [...flags.keys(), ...aliases.keys()]);
    const isBoolean = flag ? flag.placeholder === undefined : ignorable.get(name) === 'boolean';
    const text = inline ?? (isBoolean ? 'true' : rest.shift());
    if (text === undefined) throw new SetupError(`flag --${typed} needs a value`);
    const earlier = flag?.repeatable ? texts.get(name) : undefined;
    if (flag) texts.set(name, { typed, text: earlier ? `${earlier.text},${text}` : text });
    else ignored.push(name);
  }
  const values = [...flags].map(([name, flag]) => {
    const { typed, text } = texts.get(name) ?? { typed: name, text: flag.defaultText };
    try {
      return [name, flag.parse(text)];
    } catch (error) {
      throw new SetupError(`bad value for flag --${typed}: ${describeError(error)}`);
    }
  });
  const given = new Set([...texts].flatMap(([name, { typed }]) => [name, typed]));
  return { values: Object.fromEntries(values) as FlagValues<F>, given, ignored, positionals };
}

const spelt = (name: string): string => (name.length === 1 ? `-${name}` : `--${name}`);

function unknownFlag(name: string, known: string[]): SetupError {
  // Every letter is one slip from every other.
  const suggestion = closestName(
    name,
    known.filter(({ length }) => length > 1),
  );
  return new SetupError(
    `unknown flag ${spelt(name)}; ${suggestion ? `did you mean --${suggestion}?` : '--help lists the flags'}`,
  );
}

export function describeFlags({ flags, aliases = {}, ignored = {} }: FlagSet<Flags>): string {
  const entries = Object.entries(flags)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, { placeholder, description, defaultText }]) => {
      const names = [name, ...Object.keys(aliases).filter((alias) => aliases[alias] === name)];
      const usage = `${names.map((each) => `--${each}`).join(', ')}${placeholder ? ` ${placeholder}` : ''}`;
      return `  ${usage}\n      ${description}${defaultText && ` (default ${defaultText})`}\n`;
    });
  const accepted = Object.keys(ignored).filter((name) => !(name in flags) && !(name in aliases));
  const footer = accepted.length > 0 ? `\nAccepted and ignored: ${accepted.map(spelt).join(', ')}\n` : '';
  return `Flags:\n${entries.join('')}${footer}`;
}
