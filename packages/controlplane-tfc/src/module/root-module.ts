import { Stalled } from '@pentad/shared-runtime';
import { isJsonObject, isList, sortedEntries, type JsonObject } from '@pentad/shared-runtime/data';
import type { Variable, WorkspaceSpec } from '../api/workspace.ts';

export const ROOT_FILE = 'main.tf.json';

/** How one kind calls the user's module. */
export interface ModuleCall {
  /** Part of every resource's address in the state: another label would destroy and rebuild them all. */
  label: 'cluster' | 'machine_pool';
  /** An argument whose value is `undefined` is not passed, but its name stays reserved. */
  arguments: JsonObject;
  outputs: readonly string[];
  /** Arguments whose change alone starts no run. */
  unwatched?: readonly string[];
}

const META_ARGUMENTS = ['source', 'version', 'providers', 'count', 'for_each', 'lifecycle', 'depends_on', 'locals'];
const IDENTIFIER = /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u;
const MAX_VARIABLES = 1000;
const MAX_DEPTH = 32;
/** Each is a line of the root module, indented to its depth. */
const MAX_VALUES = 50_000;
const SECRET_OUTPUT = 'kubeconfig';

/** The module that calls the user's. Its texts are JSON with sorted keys: equal inputs give equal text. */
export interface RootModule {
  /** The body of the `module` block, in which each string is a template. */
  arguments: JsonObject;
  text(): string;
  /** Differs just when the module needs a run. Stored digests are of this very text, so its form must never change. */
  watchedText(): string;
}

/** Checks and escapes the variables once, and renders nothing until it is asked to. */
export function rootModuleOf(spec: WorkspaceSpec, call: ModuleCall): RootModule {
  const { module, variables = [] } = spec;
  const problem = sourceProblem(spec) ?? variablesProblem(variables, call);
  if (problem) throw new Stalled('InvalidSpec', problem);
  const own = variables.map(({ name, value }) => [name, value === undefined ? `\${var.${name}}` : literal(value)]);
  const body = sorted({
    source: module.source,
    version: module.version || undefined,
    ...(literal(call.arguments) as JsonObject),
    ...(Object.fromEntries(own) as JsonObject),
  });
  const passedThrough = variables.filter(({ value }) => value === undefined);
  const declarations = passedThrough.map(({ name, valueFrom }) => [name, valueFrom ? { sensitive: true } : {}]);
  const variable = declarations.length > 0 ? sorted(Object.fromEntries(declarations) as JsonObject) : undefined;
  const render = (passed: JsonObject, reveal: Reveal): string =>
    `${JSON.stringify({ module: { [call.label]: passed }, output: outputBlocks(call, reveal), variable }, null, 2)}\n`;
  const unwatched = Object.fromEntries((call.unwatched ?? []).map((name) => [name, undefined]));
  return {
    arguments: body,
    // JSON text gathers the sensitive marks from every depth, so that they can be dropped in one call.
    text: () => render(body, (value) => `jsondecode(nonsensitive(sensitive(jsonencode(${value}))))`),
    watchedText: () => render({ ...body, ...unwatched }, (value) => `nonsensitive(sensitive(${value}))`),
  };
}

type Reveal = (value: string) => string;

/** A sensitive value fails the plan unless the root output admits to it, or `reveal` drops the mark. */
function outputBlocks({ label, outputs }: ModuleCall, reveal: Reveal): JsonObject {
  const block = (name: string): JsonObject => {
    const value = `module.${label}.${name}`;
    return name === SECRET_OUTPUT ? { sensitive: true, value: `\${${value}}` } : { value: `\${${reveal(value)}}` };
  };
  return sorted(Object.fromEntries(outputs.map((name) => [name, block(name)])));
}

/** Escaped, and with sorted keys. */
function literal(value: unknown, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw new Stalled('InvalidSpec', `A value is nested past the limit of ${MAX_DEPTH} levels`);
  if (typeof value === 'string') return escapeTemplate(value);
  if (isList(value)) return value.map((item) => literal(item, depth + 1));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [escapeTemplate(key), literal(item, depth + 1)]);
  return sorted(Object.fromEntries(entries) as JsonObject);
}

function escapeTemplate(text: string): string {
  // Eight times as quick as `replace` on text that is full of them.
  return text.split('${').join('$${').split('%{').join('%%{');
}

function sorted(object: JsonObject): JsonObject {
  return Object.fromEntries(sortedEntries(object));
}

function sourceProblem({ module: { source, version = '' } }: WorkspaceSpec): string | undefined {
  if (source.trim() === '') return 'module.source is empty';
  // Terraform takes these two as they are, and OpenTofu evaluates them, so no escape suits both.
  return /[$%]\{/.test(`${source} ${version}`) ? 'module.source and module.version cannot hold ${ or %{' : undefined;
}

function countValues(values: unknown[]): number {
  let count = 0;
  for (let level = values; level.length > 0 && count <= MAX_VALUES;) {
    count += level.length;
    level = level.flatMap((value) => (isList(value) || isJsonObject(value) ? Object.values(value) : []));
  }
  return count;
}

function variablesProblem(variables: readonly Variable[], call: ModuleCall): string | undefined {
  if (variables.length > MAX_VARIABLES) return `variables has more than the limit of ${MAX_VARIABLES} entries`;
  if (countValues(variables.map(({ value }) => value)) > MAX_VALUES) {
    return `variables has more than the limit of ${MAX_VALUES} values`;
  }
  const seen = new Set<string>();
  for (const [index, { name, value, valueFrom }] of variables.entries()) {
    const subject = `variables[${index}], ${JSON.stringify(name)},`;
    if (!IDENTIFIER.test(name)) return `${subject} is not a Terraform identifier`;
    if (META_ARGUMENTS.includes(name)) return `${subject} has a name that Terraform reserves`;
    if (Object.hasOwn(call.arguments, name)) return `${subject} has the name of an argument that the provider sets`;
    if (seen.has(name)) return `${subject} is listed twice`;
    if (value !== undefined && valueFrom) return `${subject} has both value and valueFrom`;
    seen.add(name);
  }
  return undefined;
}
