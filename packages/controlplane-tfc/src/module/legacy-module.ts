import { cloneJson, isJsonObject, jsonEqual, type JsonObject } from '@pentad/shared-runtime/data';
import type { WorkspaceSpec } from '../api/workspace.ts';
import { rootModuleOf, type ModuleCall } from './root-module.ts';

/** A string that is never closed is one token, or else each quote in it would start a new search. */
const TOKEN = /(?:#|\/\/).*|"(?:[^"\\\n]|\\.)*"?|[\w.-]+|\S/g;
const MAX_DEPTH = 8;

/** Whether a root module that the Go provider wrote passes today's inputs. `undefined` if it cannot be read. */
export function passesSameInputs(text: string, spec: WorkspaceSpec, call: ModuleCall): boolean | undefined {
  const written = legacyArguments(text, call.label);
  if (!written) return undefined;
  const comparable = (body: JsonObject): JsonObject => {
    const copy = cloneJson({ ...body, version: body.version || undefined }) as JsonObject;
    for (const name of call.unwatched ?? []) delete copy[name];
    if (isJsonObject(copy.cluster_network)) {
      const { pod_cidr_blocks, service_cidr_blocks, ...network } = copy.cluster_network;
      copy.cluster_network = network;
    }
    return copy;
  };
  return jsonEqual(comparable(written), comparable(rootModuleOf(spec, call).arguments));
}

/**
 * The arguments of a `module` block, in the form that JSON would give them. It reads only the HCL that the Go
 * provider wrote: literals, lists, objects and bare references.
 */
export function legacyArguments(text: string, label: string): JsonObject | undefined {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !/^(#|\/\/)/.test(token));
  let position = tokens.findIndex((token, index) => token === 'module' && tokens[index + 1] === `"${label}"`) + 2;
  const take = (wanted: string): boolean => tokens[position] === wanted && ++position > 0;

  function readValue(depth: number): unknown {
    const token = tokens[position++];
    if (token === undefined || depth > MAX_DEPTH) throw new SyntaxError('unfinished');
    if (token === '[') return readUntil(']', () => readValue(depth + 1));
    // Of two equal keys the later wins, as in Terraform.
    if (token === '{') return Object.fromEntries(readUntil('}', () => readAttribute(depth + 1)));
    if (/^("|\d+$)/.test(token)) return JSON.parse(token);
    if (/^\w/.test(token)) return `\${${token}}`;
    throw new SyntaxError('not a value');
  }

  function readAttribute(depth: number): [string, unknown] {
    const name = tokens[position++] ?? '';
    if (!take('=')) throw new SyntaxError('not an attribute');
    return [name.replaceAll('"', ''), readValue(depth)];
  }

  function readUntil<T>(end: string, read: () => T): T[] {
    const items = [];
    while (!take(end)) {
      items.push(read());
      take(',');
    }
    return items;
  }

  try {
    const body = position > 1 ? readValue(0) : undefined;
    return isJsonObject(body) ? body : undefined;
  } catch {
    return undefined;
  }
}
