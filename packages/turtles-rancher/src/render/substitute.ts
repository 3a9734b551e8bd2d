import { formatBytes, MIB } from '@pentad/shared-runtime/data';
import { isDefaulting, parseTemplate, type Expression, type Part } from './expressions.ts';
import { trimGlob } from './glob.ts';

export type Variables = ReadonlyMap<string, string>;

export const MAX_BUNDLE_BYTES = 32 * MIB;

export class MissingVariablesError extends Error {
  override readonly name = 'MissingVariablesError';
}

/** Fills in variables as clusterctl does. Throws, naming them all, if any that is required has no value. */
export function substitute(text: string, variables: Variables): string {
  const parts = parseTemplate(text);
  const missing = requiredNames(parts).filter((name) => !variables.has(name));
  if (missing.length > 0)
    throw new MissingVariablesError(`these variables have no value: ${missing.sort().join(', ')}`);
  return evaluateAll(parts, variables).join('');
}

/** Only a name's first use at the top level counts. */
function requiredNames(parts: readonly Part[]): string[] {
  const uses = Map.groupBy(
    parts.filter((part) => typeof part !== 'string'),
    ({ name }) => name,
  );
  return [...uses].filter(([, [first]]) => first?.args.length === 0).map(([name]) => name);
}

function evaluateAll(parts: readonly Part[], variables: Variables): string[] {
  let size = 0;
  return parts.map((part) => {
    const text = typeof part === 'string' ? part : evaluate(part, variables);
    requireRoom((size += text.length));
    return text;
  });
}

function requireRoom(size: number): void {
  if (size <= MAX_BUNDLE_BYTES) return;
  throw new Error(`with its variables filled in, it is larger than the limit of ${formatBytes(MAX_BUNDLE_BYTES)}`);
}

function evaluate(expression: Expression, variables: Variables): string {
  const { name, operator } = expression;
  const value = variables.get(name) ?? '';
  const args = evaluateAll(expression.args, variables);
  if (isDefaulting(expression)) return value || args.join('');
  if (operator === '') return value;
  if (operator === 'length') return String(Buffer.byteLength(value));
  if (operator === ':') return substring(value, args);
  if (operator.startsWith('/')) return replace(value, operator, args);
  const doubled = operator.length === 2;
  if (/^[#%]/.test(operator)) return trimGlob(value, args.join(''), { suffix: operator[0] === '%', longest: doubled });
  return value.replace(doubled ? /./gsu : /^./su, (character) => changeCase(character, operator[0] === '^'));
}

/** One character for one, so that a sharp s stays as it is. */
function changeCase(character: string, upper: boolean): string {
  const changed = upper ? character.toUpperCase() : character.toLowerCase();
  return changed.length === character.length ? changed : character;
}

function substring(value: string, args: readonly string[]): string {
  if (!args.every((arg) => /^[+-]?\d+$/.test(arg))) return value;
  const bytes = Buffer.from(value);
  const [position = 0, length = bytes.length] = args.map(Number);
  const start = position < 0 ? Math.max(0, bytes.length + position) : position;
  return bytes.subarray(start, start + Math.max(0, length)).toString();
}

function replace(value: string, operator: string, [pattern = '', given]: readonly string[]): string {
  const replacement = given ?? '';
  if (operator === '/') return value.replace(pattern, () => replacement);
  if (operator === '//') {
    const pieces = pattern ? value.split(pattern) : ['', ...Array.from(value), ''].slice(0, value ? undefined : 2);
    requireRoom(pieces.length * replacement.length);
    return pieces.join(replacement);
  }
  // Unlike the two above, these do nothing without a replacement.
  if (given === undefined) return value;
  if (operator === '/#') return value.startsWith(pattern) ? replacement + value.slice(pattern.length) : value;
  return value.endsWith(pattern) ? value.slice(0, value.length - pattern.length) + replacement : value;
}
