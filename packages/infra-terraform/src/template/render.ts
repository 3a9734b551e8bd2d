import { runInNewContext } from 'node:vm';
import { describeError, errorCode } from '@pentad/shared-runtime';
import { closestName, isList, MIB, ownValue, sortedEntries } from '@pentad/shared-runtime/data';
import type { Environment } from '@pentad/shared-runtime/http';
import { BUILTINS } from './builtins.ts';
import { lex, TemplateError, type Delimiters } from './lexer.ts';
import { MAX_NESTING, Parser, type Node, type Operand, type Pipeline } from './parser.ts';
import { environmentFunctions, SPRIG } from './sprig.ts';
import { checkedLength, isMap, isNil, isTrue, ITEM_LENGTH, kindOf, show, type TemplateFunction } from './values.ts';

/** For files. */
export const BRACES: Delimiters = { left: '{{', right: '}}' };
/** For the fields of an object, where Helm or Flux may have had the plain braces first. */
export const DOLLAR_BRACES: Delimiters = { left: '${{', right: '}}' };

/** What a key that does not exist prints. */
export const NO_VALUE = '<no value>';

const FUNCTIONS = new Map(Object.entries({ ...SPRIG, ...BUILTINS }));
const FUNCTION_NAMES: readonly string[] = ['and', 'or', ...FUNCTIONS.keys()];
const OF_ENVIRONMENT = Object.keys(environmentFunctions({}));

const MAX_SOURCE_LENGTH = MIB;
const MAX_STEPS = 1_000_000;
const MAX_MADE_MIB = 64;
const TIMEOUT_MS = 5000;

/** They are how a template says that a key may be missing. */
const TAKE_MISSING = new Set(
  'default empty coalesce ternary all any not eq ne kindOf kindIs typeOf typeIs hasKey has get dig pluck merge mergeOverwrite'.split(
    ' ',
  ),
);

export interface RenderOptions extends Delimiters {
  /** A missing key is an error wherever it would become part of the result. */
  strict?: boolean;
  /** Adds the functions that read it. */
  env?: Environment;
  onCall?: (name: string, args: unknown[], result: unknown) => void;
}

interface Scope {
  dot: unknown;
  /** Innermost last. */
  variables: { name: string; value: unknown }[];
  depth: number;
}

type Jump = 'break' | 'continue' | undefined;

/** Renders a template of Go's text/template. */
export function renderTemplate(source: string, data: unknown, options: RenderOptions): string {
  if (!source.includes(options.left)) return source;
  if (source.length > MAX_SOURCE_LENGTH) throw new Error('the template is larger than the limit of 1 MiB');
  const render = (): string => {
    const parser = new Parser(lex(source, options), (name, line) => {
      if (!options.env || !OF_ENVIRONMENT.includes(name)) checkFunction(name, line);
    });
    return new Evaluation(parser.parse(), parser.defined, options).run(data);
  };
  try {
    // Only a script's timeout can interrupt a function in the middle of its work.
    return runInNewContext('render()', { render }, { timeout: TIMEOUT_MS, displayErrors: false }) as string;
  } catch (error) {
    if (errorCode(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Error(`the template ran longer than the limit of ${TIMEOUT_MS / 1000} s`, { cause: error });
  }
}

/** The functions that a file calls and that do not exist. It throws on any other mistake. */
export function unknownFunctionsIn(source: string): string[] {
  const called = new Set<string>();
  new Parser(lex(source, BRACES), (name) => void called.add(name)).parse();
  return [...called.difference(new Set([...FUNCTION_NAMES, ...OF_ENVIRONMENT]))];
}

function checkFunction(name: string, line: number): void {
  if (FUNCTION_NAMES.includes(name)) return;
  const suggestion = closestName(name, FUNCTION_NAMES);
  throw new TemplateError(line, `unknown function "${name}"${suggestion ? `; did you mean "${suggestion}"?` : ''}`);
}

class Evaluation {
  readonly #root: Node[];
  readonly #defined: ReadonlyMap<string, Node[]>;
  readonly #options: RenderOptions;
  /** The last key that was looked up in vain. */
  #missing = '';
  #output = '';
  #steps = 0;
  /** The length of all that functions have returned, since a template can keep it all. */
  #made = 0;
  #line = 1;

  constructor(root: Node[], defined: ReadonlyMap<string, Node[]>, options: RenderOptions) {
    this.#options = options;
    this.#root = root;
    this.#defined = defined;
  }

  run(dot: unknown): string {
    try {
      this.#list(this.#root, { dot, variables: [{ name: '$', value: dot }], depth: 0 });
      return this.#output;
    } catch (error) {
      throw new TemplateError(this.#line, describeError(error));
    }
  }

  #list(nodes: Node[], outer: Scope): Jump {
    const scope = { ...outer, variables: [...outer.variables] };
    for (const node of nodes) {
      if (++this.#steps > MAX_STEPS) throw new Error(`it takes more than ${MAX_STEPS} steps`);
      if ('line' in node) this.#line = node.line;
      const jump = this.#node(node, scope);
      if (jump) return jump;
    }
    return undefined;
  }

  #node(node: Node, scope: Scope): Jump {
    switch (node.type) {
      case 'break':
      case 'continue':
        return node.type;
      case 'text':
        this.#write(node.text);
        return undefined;
      case 'print': {
        const value = this.#assign(node.pipeline, scope);
        if (node.pipeline.variables.length === 0) this.#print(value);
        return undefined;
      }
      case 'template':
        this.#call(node, scope);
        return undefined;
      case 'range':
        return this.#range(node, scope);
      case 'if':
      case 'with': {
        const inner = { ...scope, variables: [...scope.variables] };
        const value = this.#assign(node.pipeline, inner);
        if (!isTrue(value)) return this.#list(node.otherwise, inner);
        return this.#list(node.body, node.type === 'with' ? { ...inner, dot: value } : inner);
      }
    }
  }

  #call({ name, pipeline }: Node & { type: 'template' }, scope: Scope): void {
    const nodes = this.#defined.get(name);
    if (!nodes) throw new Error(`no template is called "${name}"`);
    if (scope.depth >= MAX_NESTING) throw new Error(`templates are nested more than ${MAX_NESTING} levels deep`);
    const dot = pipeline && this.#pipeline(pipeline, scope);
    this.#list(nodes, { dot, variables: [{ name: '$', value: dot }], depth: scope.depth + 1 });
  }

  #range({ pipeline, body, otherwise }: Extract<Node, { body: Node[] }>, scope: Scope): Jump {
    const inner = { ...scope, variables: [...scope.variables] };
    const collection = this.#assign(pipeline, inner);
    // An else says what a missing collection means.
    if (otherwise.length === 0) this.#require(collection);
    const entries = entriesOf(collection);
    let isEmpty = true;
    for (const entry of entries) {
      isEmpty = false;
      const values = entry.slice(-pipeline.variables.length);
      for (const [index, name] of pipeline.variables.entries()) variableOf(inner, name).value = values[index];
      if (this.#list(body, { ...inner, dot: entry[1] }) === 'break') break;
    }
    // In Go, a break in the else part ends this range, and a continue goes to the one around it.
    return isEmpty && this.#list(otherwise, inner) === 'continue' ? 'continue' : undefined;
  }

  #assign(pipeline: Pipeline, scope: Scope): unknown {
    const value = this.#pipeline(pipeline, scope);
    for (const name of pipeline.variables) {
      if (pipeline.declares) scope.variables.push({ name, value });
      else variableOf(scope, name).value = value;
    }
    return value;
  }

  #pipeline({ commands }: Pipeline, scope: Scope): unknown {
    return commands.reduce<unknown[]>((piped, command) => [this.#command(command, piped, scope)], [])[0];
  }

  #command([head, ...operands]: Operand[], piped: unknown[], scope: Scope): unknown {
    if (head?.type !== 'function' || head.fields.length > 0) {
      if (!head || operands.length + piped.length > 0) throw new Error('only a function takes arguments');
      return this.#operand(head, scope);
    }
    const lazy = [
      ...operands.map((operand) => () => this.#operand(operand, scope)),
      ...piped.map((last) => () => last),
    ];
    if (head.name === 'and' || head.name === 'or') return firstThatIs(head.name === 'or', lazy);
    const args = lazy.map((argument) => argument());
    if (!TAKE_MISSING.has(head.name)) for (const argument of args) this.#require(argument);
    const result = callFunction(
      head.name,
      FUNCTIONS.get(head.name) ?? environmentFunctions(this.#options.env ?? {})[head.name],
      args,
    );
    this.#options.onCall?.(head.name, args, result);
    if (result === undefined) this.#missing = `the result of ${head.name}`;
    if (typeof result === 'string') this.#made += checkedLength(result.length);
    if (isList(result)) this.#made += checkedLength(result.length * ITEM_LENGTH);
    if (/fromJson|deepCopy/i.test(head.name)) this.#made += show(args[0]).length * ITEM_LENGTH;
    if (this.#made > MAX_MADE_MIB * MIB) throw new Error(`its values add up to more than ${MAX_MADE_MIB} MiB`);
    return result;
  }

  #operand(operand: Operand, scope: Scope): unknown {
    const value = operand.fields.reduce(fieldOf, this.#term(operand, scope));
    if (isNil(value) && operand.fields.length > 0) this.#missing = `.${operand.fields.join('.')}`;
    return value;
  }

  #term(term: Operand, scope: Scope): unknown {
    switch (term.type) {
      case 'constant':
        return term.value;
      case 'dot':
        return scope.dot;
      case 'variable':
        return variableOf(scope, term.name).value;
      case 'function':
        return this.#command([{ ...term, fields: [] }], [], scope);
      case 'group':
        return this.#assign(term.pipeline, scope);
    }
  }

  #require(value: unknown): void {
    if (!this.#options.strict || value !== undefined) return;
    throw new Error(`${this.#missing || 'a value'} is not set: correct the name, or add | default`);
  }

  #print(value: unknown): void {
    this.#require(value ?? undefined);
    this.#write(isNil(value) ? NO_VALUE : show(value));
  }

  #write(text: string): void {
    checkedLength(this.#output.length + text.length);
    this.#output += text;
  }
}

function callFunction(name: string, work: TemplateFunction | undefined, args: unknown[]): unknown {
  const { length = 0, isVariadic } = work ?? {};
  if (args.length < length || (args.length > length && !isVariadic)) {
    throw new Error(`${name} takes ${length}${isVariadic ? ' or more' : ''} argument(s), and got ${args.length}`);
  }
  try {
    return work?.(...args);
  } catch (cause) {
    throw new Error(name, { cause });
  }
}

function variableOf({ variables }: Scope, name: string): { value: unknown } {
  const variable = variables.findLast((each) => each.name === name);
  if (!variable) throw new Error(`the variable ${name} is not declared`);
  return variable;
}

function fieldOf(value: unknown, field: string): unknown {
  if (value === undefined) return undefined;
  if (!isMap(value)) throw new Error(`cannot read the field ${field} of ${value === null ? 'nil' : kindOf(value)}`);
  return ownValue(value, field);
}

function firstThatIs(wanted: boolean, args: (() => unknown)[]): unknown {
  if (args.length === 0) throw new Error(`${wanted ? 'or' : 'and'} takes 1 or more argument(s), and got 0`);
  let value;
  for (const argument of args) {
    value = argument();
    if (isTrue(value) === wanted) break;
  }
  return value;
}

function* entriesOf(value: unknown): Generator<[unknown, unknown]> {
  if (isList(value)) yield* value.entries();
  else if (isMap(value)) yield* sortedEntries(value);
  else if (Number.isInteger(value)) for (let index = 0; index < Number(value); index++) yield [index, index];
  else if (!isNil(value)) throw new Error(`cannot range over ${kindOf(value)}`);
}
