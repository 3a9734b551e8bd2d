import { isJsonObject, isList } from '@pentad/shared-runtime/data';
import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Parser, type CST, type YAMLMap } from 'yaml';
import { shorten, TalosError } from '../error.ts';
import { LIMITS } from '../limits.ts';
import { isNull, resolveScalar, type ScalarNode } from './scalars.ts';

export interface MappingNode {
  kind: 'mapping';
  entries: Map<string, YamlNode>;
}

/** YAML with aliases and merge keys resolved, and scalars not yet given a type. */
export type YamlNode = ScalarNode | MappingNode | { kind: 'list'; items: YamlNode[] };

const TOO_DEEP = `is nested more than ${LIMITS.depth} levels deep`;
const tooMany = (values: number, bytes: number): string =>
  `holds more than ${values} values or ${bytes} bytes, with aliases expanded`;
const TOO_MANY = tooMany(LIMITS.values, LIMITS.bytes);
const TOKENS_PER_VALUE = 8;

/** Reads the documents of a text, leaving out empty ones. */
export function readYaml(text: string): YamlNode[] {
  if (Buffer.byteLength(text) > LIMITS.bytes) throw new TalosError(`is larger than ${LIMITS.bytes} bytes`);
  const lines = new LineCounter();
  const tokens = tokenize(text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'), lines);
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, resolveKnownTags: false });
  const nodes: YamlNode[] = [];
  const budget = { merged: 0 };
  for (const document of composer.compose(tokens, true)) {
    const [error] = document.errors;
    if (error) {
      // The parser's own message quotes the source, which may be a secret.
      const { line, col } = lines.linePos(error.pos[0]);
      const cause = error.code.toLowerCase().replaceAll('_', ' ');
      throw new TalosError(`is not valid YAML at line ${line}, column ${col} (${cause})`);
    }
    const node = convert(document.contents, { anchors: new Map(), lines, budget });
    if (node.kind !== 'scalar' || !isNull(node)) nodes.push(node);
    if (nodes.length > LIMITS.documents) throw new TalosError(`holds more than ${LIMITS.documents} documents`);
  }
  nodes.forEach(sizeChecker());
  return nodes;
}

/** Feeds the parser by hand, so that hostile nesting is refused before a tree is built. */
function* tokenize(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  let count = 0;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > LIMITS.depth + 2) throw new TalosError(TOO_DEEP);
    if (++count > LIMITS.values * TOKENS_PER_VALUE) throw new TalosError(TOO_MANY);
  }
  yield* parser.end();
}

interface Source {
  anchors: Map<string, YamlNode>;
  lines: LineCounter;
  /** Merge keys copy entries, so they are counted as they go. */
  budget: { merged: number };
}

function lineOf(node: { range?: readonly number[] | null }, { lines }: Source): string {
  return `line ${lines.linePos(node.range?.[0] ?? 0).line}`;
}

/** An alias shares the node of its anchor, so a bomb costs nothing until it has been measured. */
function convert(node: unknown, source: Source): YamlNode {
  if (isAlias(node)) {
    const target = source.anchors.get(node.source);
    if (!target)
      throw new TalosError(`${lineOf(node, source)}: an alias names no finished anchor; quote text that starts with *`);
    return target;
  }
  let result: YamlNode;
  if (isMap(node)) result = convertMapping(node, source);
  else if (isSeq(node)) result = { kind: 'list', items: node.items.map((item) => convert(item, source)) };
  else if (!isScalar(node)) return { kind: 'scalar', text: '', plain: true };
  else {
    const tag = node.tag?.replace('tag:yaml.org,2002:', '');
    const text = node.source ?? '';
    const plain = tag === undefined ? node.type === 'PLAIN' : /^(?:int|float|bool|null)$/.test(tag);
    result = { kind: 'scalar', text: tag === 'binary' ? Buffer.from(text, 'base64').toString() : text, plain };
  }
  if (node.anchor !== undefined) source.anchors.set(node.anchor, result);
  return result;
}

function convertMapping(node: YAMLMap, source: Source): MappingNode {
  const entries = new Map<string, YamlNode>();
  const inherited = new Set<YamlNode>();
  for (const pair of node.items) {
    const key = convert(pair.key, source);
    const value = convert(pair.value, source);
    const line = (): string => lineOf(isScalar(pair.key) ? pair.key : node, source);
    if (key.kind !== 'scalar') throw new TalosError(`${line()}: a key must be text; quote values that start with {{`);
    if (entries.has(key.text)) throw new TalosError(`${line()}: the key ${shorten(key.text)} appears twice`);
    if (key.text !== '<<' || !key.plain) entries.set(key.text, value);
    else for (const parent of value.kind === 'list' ? value.items : [value]) inherited.add(parent);
  }
  for (const parent of inherited) {
    if (parent.kind !== 'mapping')
      throw new TalosError(`${lineOf(node, source)}: << takes a mapping or a list of them`);
    source.budget.merged += parent.entries.size;
    if (source.budget.merged > LIMITS.values) throw new TalosError(TOO_MANY);
    for (const [key, value] of parent.entries) if (!entries.has(key)) entries.set(key, value);
  }
  return { kind: 'mapping', entries };
}

/** Answers a function that refuses once the nodes given to it, together and expanded, pass the limits. */
export function sizeChecker(maxValues: number = LIMITS.values): (node: YamlNode) => void {
  const maxBytes = (LIMITS.bytes * maxValues) / LIMITS.values;
  let values = 0;
  let length = 0;
  const visit = (node: YamlNode, depth: number): void => {
    if (depth > LIMITS.depth) throw new TalosError(TOO_DEEP);
    if (node.kind === 'scalar') length += node.text.length;
    if (node.kind === 'mapping') for (const key of node.entries.keys()) length += key.length;
    if (++values > maxValues || length > maxBytes) throw new TalosError(tooMany(maxValues, maxBytes));
    if (node.kind === 'scalar') return;
    for (const child of node.kind === 'list' ? node.items : node.entries.values()) visit(child, depth + 1);
  };
  return (node) => visit(node, 0);
}

/** The node that reading `value` from YAML would give. */
export function toNode(value: unknown, depth = 0): YamlNode {
  if (depth > LIMITS.depth) throw new TalosError(TOO_DEEP);
  if (isList(value)) return { kind: 'list', items: value.map((item) => toNode(item, depth + 1)) };
  if (isJsonObject(value)) {
    const entries = Object.entries(value).filter(([, child]) => child !== undefined);
    return { kind: 'mapping', entries: new Map(entries.map(([key, child]) => [key, toNode(child, depth + 1)])) };
  }
  if (typeof value === 'string') return { kind: 'scalar', text: value, plain: false };
  if (typeof value === 'bigint') return { kind: 'scalar', text: String(value), plain: true };
  const text = typeof value === 'symbol' ? (value.description ?? '') : JSON.stringify(value ?? null);
  return { kind: 'scalar', text, plain: true };
}

export function toValue(node: YamlNode, resolve: (scalar: ScalarNode) => unknown = resolveScalar): unknown {
  if (node.kind === 'scalar') return resolve(node);
  if (node.kind === 'list') return node.items.map((item) => toValue(item, resolve));
  return Object.fromEntries([...node.entries].map(([key, child]) => [key, toValue(child, resolve)]));
}

/** Reads documents in which every scalar is text, and null is absent. */
export function readTextYaml(text: string): unknown[] {
  return readYaml(text).map((node) => toValue(node, (scalar) => (isNull(scalar) ? undefined : scalar.text)));
}
