// What the runner has to know of a module before the CLI reads it.
import { isJsonObject, isList, tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import type { Engine } from './environment.ts';

/** Whether the CLI reads a file of this name as configuration. */
export function isConfigurationFile(name: string, engine: Engine): boolean {
  return !name.startsWith('.') && (engine === 'tofu' ? /\.(tf|tofu)(\.json)?$/ : /\.tf(\.json)?$/).test(name);
}

/** The type of the backend that a file declares, with `cloud` for a cloud block. */
export function backendIn(name: string, text: string): string | undefined {
  if (name.endsWith('.json')) {
    const settings = blocksOf(jsonOf(text), 'terraform');
    if (settings.some((block) => blocksOf(block, 'cloud').length > 0)) return 'cloud';
    return settings.flatMap((block) => blocksOf(block, 'backend')).flatMap(Object.keys)[0];
  }
  const open: string[][] = [];
  let header: string[] = [];
  for (const token of tokensOf(text)) {
    if (token === '{') {
      const [type, label] = header;
      const isInSettings = open.length === 1 && open[0]?.[0] === 'terraform';
      if (isInSettings && (type === 'backend' || type === 'cloud')) return label?.replaceAll('"', '') ?? type;
      open.push(header);
    } else if (token === '}') open.pop();
    if ('{}\n'.includes(token)) header = [];
    else header.push(token);
  }
  return undefined;
}

/** The variables that a file declares, each with the first word of its type, or nothing. */
export function declarationsIn(name: string, text: string): Map<string, string> {
  if (name.endsWith('.json')) {
    const wordOf = (type: unknown): string => (typeof type === 'string' ? (/\w+/.exec(type)?.[0] ?? '') : '');
    const blocks = blocksOf(jsonOf(text), 'variable').flatMap((block) => Object.entries<unknown>({ ...block }));
    return new Map(blocks.map(([variable, body]) => [variable, wordOf(valueAt([body].flat()[0], ['type']))]));
  }
  const declared = new Map<string, string>();
  let [depth, first, second] = [0, '', ''];
  let variable: string | undefined;
  for (const token of tokensOf(text)) {
    if (token === '{' && depth === 0) {
      variable = first === 'variable' ? second : undefined;
      if (variable !== undefined) declared.set(variable, '');
    }
    depth += Number(token === '{') - Number(token === '}');
    const word = token.replaceAll('"', '');
    if (variable !== undefined && depth === 1 && first === 'type' && second === '=') declared.set(variable, word);
    [first, second] = [second, word];
  }
  return declared;
}

/** The variables that a `.tfvars` file sets. */
export function variablesIn(name: string, text: string): string[] {
  if (name.endsWith('.json')) return [jsonOf(text)].filter(isJsonObject).flatMap(Object.keys);
  const names = [];
  let [depth, previous] = [0, ''];
  for (const token of tokensOf(text)) {
    if (token === '=' && depth === 0) names.push(previous);
    depth += Number('{[('.includes(token)) - Number('}])'.includes(token));
    previous = token;
  }
  return names;
}

const jsonOf = (text: string): unknown => tryParseJson(text.trim());

function blocksOf(parent: unknown, type: string): object[] {
  const blocks = isJsonObject(parent) ? parent[type] : undefined;
  return (isList(blocks) ? blocks : [blocks]).filter(isJsonObject);
}

/** HCL's words, strings and punctuation, without comments and heredocs. */
function* tokensOf(text: string): Generator<string> {
  const next = /(?:#|\/\/).*|\/\*[^]*?(?:\*\/|$)|<<-?([\w-]+)\r?\n|[\w-]+|\n|\S/g;
  for (let match = next.exec(text); match; match = next.exec(text)) {
    const [token, marker] = match;
    if (marker !== undefined) {
      const end = new RegExp(`^[ \\t]*${marker}[ \\t]*\\r?$`, 'gm');
      end.lastIndex = next.lastIndex;
      next.lastIndex = end.test(text) ? end.lastIndex : text.length;
    } else if (token === '"') {
      next.lastIndex = endOfString(text, next.lastIndex);
      yield text.slice(match.index, next.lastIndex);
    } else if (!/^(#|\/[/*]|\uFEFF)/.test(token)) yield token;
  }
}

/** Interpolations can hold strings of their own. */
function endOfString(text: string, start: number): number {
  const open = ['"'];
  const next = /\\[^]|\$\$\{|%%\{|[$%]\{|["{}]/g;
  next.lastIndex = start;
  for (let match = next.exec(text); match; match = next.exec(text)) {
    const [token] = match;
    const inString = open.at(-1) === '"';
    if (token === (inString ? '"' : '}')) open.pop();
    else if (inString ? /^[$%]\{$/.test(token) : token === '"' || token === '{') open.push(token);
    if (open.length === 0) return next.lastIndex;
  }
  return text.length;
}
