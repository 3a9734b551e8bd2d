import { isList, tryParseJson, type JsonObject } from '@pentad/shared-runtime/data';
import { parseExactJson } from '../api/exact-json.ts';
import { parseRenaming, TYPE_SUFFIX } from '../api/keys.ts';
import { DOLLAR_BRACES, renderTemplate } from '../template/render.ts';
import { isMap } from '../template/values.ts';
import { missingKey, type InputData, type InputRef } from './input-reader.ts';
import { valueFrom, type InputContext } from './value-source.ts';

export interface Variables {
  variables: JsonObject;
  /** Those of the strings that are another object's list or map, as that. */
  collections: Map<string, unknown>;
}

/** The module's variables: `values`, then `vars`, then `varsFrom`. A later one wins. */
export async function variablesOf(context: InputContext): Promise<Variables> {
  const { values, vars = [], varsFrom = [] } = context.object.spec;
  const variables = new Map<string, unknown>();
  const collections = new Map<string, unknown>();
  const set = (name: string, value: unknown, isTyped: boolean): void => {
    variables.set(name, value);
    collections.delete(name);
    const json = isTyped && typeof value === 'string' ? value : '';
    if (/^[[{]/.test(json) && tryParseJson(json) !== undefined) collections.set(name, parseExactJson(json));
  };
  const inputs = await templateInputs(context);
  const options = { ...DOLLAR_BRACES, strict: true, onCall: context.secrets.trace };
  const render = (text: string): string => renderTemplate(text, inputs, options);
  if (values !== undefined) variables.set('values', await about('spec.values', () => renderStrings(values, render)));
  for (const { name, value, valueFrom: source } of vars) {
    const found =
      value === undefined && source
        ? await about(`the variable ${name}`, () => valueFrom(source, context))
        : (value ?? null);
    const ref = value === undefined ? source?.secretKeyRef : undefined;
    const data = ref && (await context.reader.read({ kind: 'Secret', ...ref }));
    if (found !== undefined) set(name, found, data?.has(`${ref?.key ?? ''}${TYPE_SUFFIX}`) ?? false);
  }
  for (const { varsKeys, ...ref } of varsFrom) {
    const data = await context.reader.read(ref);
    if (!data) continue;
    const renamings = chosenKeys(varsKeys, data).map(parseRenaming);
    for (const { from, to } of renamings) {
      const value = valueOf({ ...ref, key: from }, data);
      if (value !== undefined) set(to, value, data.has(from + TYPE_SUFFIX));
    }
  }
  return { variables: Object.fromEntries(variables), collections };
}

/** An empty list means all, as it does to tofu-controller's runner. */
function chosenKeys(keys: string[] | undefined, data: InputData): string[] {
  return keys?.length ? keys : [...data.keys()];
}

/** Where it is optional, a missing key is empty in a Secret and absent in a ConfigMap. */
function valueOf(ref: InputRef & { key: string }, data: InputData): string | undefined {
  const value = data.get(ref.key);
  if (value) return value.toString();
  if (!ref.optional) throw missingKey(ref, data, 'add it, or mark the reference optional');
  return ref.kind === 'Secret' ? '' : undefined;
}

/** Renders each string on its own, so that no input can change the structure around it. */
function renderStrings(value: unknown, render: (text: string) => string): unknown {
  if (typeof value === 'string') return render(value);
  if (isList(value)) return value.map((item) => renderStrings(item, render));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [render(key), renderStrings(item, render)]));
}

async function templateInputs({ object, reader }: InputContext): Promise<JsonObject> {
  const inputs = new Map<string, JsonObject>();
  for (const { name, as } of object.spec.readInputsFromSecrets ?? []) {
    inputs.set(as, await decodeTyped(name, (await reader.read({ kind: 'Secret', name })) ?? new Map()));
  }
  return Object.fromEntries(inputs);
}

async function decodeTyped(secretName: string, data: InputData): Promise<JsonObject> {
  const values = new Map<string, unknown>();
  for (const [key, bytes] of data) {
    if (key.endsWith(TYPE_SUFFIX)) continue;
    const text = bytes.toString();
    const subject = `the key ${key} of the Secret ${secretName}`;
    values.set(key, data.has(key + TYPE_SUFFIX) ? await about(subject, () => parseExactJson(text)) : text);
  }
  return Object.fromEntries(values);
}

async function about<T>(subject: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw new Error(subject, { cause });
  }
}

/** The settings of `backendConfigsFrom`. */
export async function backendSettingsOf(context: InputContext): Promise<Map<string, string>> {
  const { object, reader } = context;
  const settings = new Map<string, string>();
  for (const { keys, ...ref } of object.spec.backendConfigsFrom ?? []) {
    const data = await reader.read(ref);
    if (!data) continue;
    for (const key of chosenKeys(keys, data)) {
      const value = valueOf({ ...ref, key }, data);
      if (value !== undefined) settings.set(key, value);
    }
  }
  return settings;
}
