import { isJsonObject, isList } from '@pentad/shared-runtime/data';
import { looksTyped } from './scalars.ts';

const INDENT = '    ';
const LONGEST_IMPLICIT_KEY = 128;
const SAFE_UNQUOTED = /^[\w/+](?:[\w./@+=:-]*[\w./@+=-])?$/;
// Go's scanner takes U+0085, U+2028 and U+2029 for line breaks and refuses control characters.
const NEEDS_ESCAPE = /(?![\n\t])[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/gu;

/**
 * Writes documents so that Go's decoder, which mixes YAML 1.1 and 1.2, reads back the same values. The `yaml` package
 * follows one version at a time, and leaves characters unescaped that Go reads as line breaks.
 */
export function writeYaml(documents: readonly unknown[]): string {
  return documents.map((document) => `${block(document, '').trimStart()}\n`).join('---\n');
}

/** The text that follows a colon or a dash. Nested lines start with `indent`. */
function block(value: unknown, indent: string): string {
  if (isList(value)) {
    return value.map((item) => `\n${indent}- ${block(item, `${indent}  `).trimStart()}`).join('') || ' []';
  }
  if (isJsonObject(value)) {
    const entries = Object.entries(value).filter(([, child]) => child !== undefined);
    return entries.map(([name, child]) => `${key(name, indent)}:${block(child, indent + INDENT)}`).join('') || ' {}';
  }
  if (typeof value === 'string') return ` ${fitsLiteral(value) && indent ? literal(value, indent) : inline(value)}`;
  if (typeof value === 'bigint') return ` ${value}`;
  return ` ${typeof value === 'symbol' ? (value.description ?? '') : JSON.stringify(value ?? null)}`;
}

function key(name: string, indent: string): string {
  const text = inline(name);
  return text.length > LONGEST_IMPLICIT_KEY ? `\n${indent}? ${text}\n${indent}` : `\n${indent}${text}`;
}

function inline(text: string): string {
  if (SAFE_UNQUOTED.test(text) && !looksTyped(text)) return text;
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text.toWellFormed()).replace(NEEDS_ESCAPE, escape);
}

/** Space at either end would need indentation and chomping hints, on which decoders differ. */
function fitsLiteral(text: string): boolean {
  return (
    text.includes('\n') && text.trim() === text.replace(/\n$/, '') && /^\S/.test(text) && text.search(NEEDS_ESCAPE) < 0
  );
}

function literal(text: string, indent: string): string {
  const lines = text.trimEnd().split('\n');
  return [text.endsWith('\n') ? '|' : '|-', ...lines.map((line) => line && indent + line)].join('\n');
}
