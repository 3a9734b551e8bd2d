import { readFile } from 'node:fs/promises';
import { errorCode } from '@pentad/shared-runtime';
import { ownValue, valueAt } from '@pentad/shared-runtime/data';
import type { ValueSource } from '../api/inputs.ts';
import type { Terraform } from '../api/resources.ts';
import { describeMissingKey, type InputReader, type InputRef } from './input-reader.ts';
import { confined } from './paths.ts';
import type { Secrets } from './secrets.ts';

export interface InputContext {
  object: Terraform;
  reader: InputReader;
  secrets: Secrets;
}

/** The value that `valueFrom` names, or `undefined` when that is optional and missing. */
export async function valueFrom(source: ValueSource, context: InputContext): Promise<string | undefined> {
  const { secretKeyRef, configMapKeyRef, fieldRef, resourceFieldRef, fileKeyRef } = source;
  if (secretKeyRef) return keyValue({ kind: 'Secret', ...secretKeyRef }, context.reader);
  if (configMapKeyRef) return keyValue({ kind: 'ConfigMap', ...configMapKeyRef }, context.reader);
  if (fieldRef) return fieldValue(fieldRef.fieldPath, context.object);
  if (resourceFieldRef) return resourceValue(resourceFieldRef, context.object);
  if (fileKeyRef) return fileValue(fileKeyRef, context);
  throw new Error('valueFrom names no source');
}

async function keyValue(ref: InputRef & { key: string }, reader: InputReader): Promise<string | undefined> {
  const data = await reader.read(ref);
  const value = data?.get(ref.key);
  if (data && !value && !ref.optional) throw new Error(`the ${describeMissingKey(ref, ref.key, data)}`);
  return value?.toString();
}

function fieldValue(fieldPath: string, object: Terraform): string {
  const [, path = fieldPath, key] = /^(.*)\['(.*)'\]$/.exec(fieldPath) ?? [];
  const value =
    key === undefined ? valueAt(object, path.split('.')) : (valueAt(object, [...path.split('.'), key]) ?? '');
  if (typeof value !== 'string') throw new Error(`the object has no text at ${fieldPath}`);
  return value;
}

const PREFIXES = ['', 'k', 'M', 'G', 'T', 'P', 'E'];
const UNITS: Record<string, number> = {
  m: 0.001,
  ...Object.fromEntries(PREFIXES.map((prefix, power) => [prefix, 1000 ** power])),
  ...Object.fromEntries(PREFIXES.slice(1).map((prefix, index) => [`${prefix.toUpperCase()}i`, 1024 ** (index + 1)])),
};

/** In thousandths, so that CPU comes out whole. */
function parseQuantity(quantity: string | number): number {
  const [, amount, unit = ''] = /^([\d.]+(?:[eE]\d+)?)([a-zA-Z]*)$/.exec(String(quantity)) ?? [];
  const value = Math.round(Number(amount) * Number(ownValue(UNITS, unit)) * 1000);
  if (!(value > 0)) throw new Error(`"${quantity}" is not a positive quantity`);
  return value;
}

function resourceValue(
  { resource, divisor }: NonNullable<ValueSource['resourceFieldRef']>,
  { spec }: Terraform,
): string {
  const quantity = valueAt(spec.runnerPodTemplate?.spec?.resources, resource.split('.'));
  if (typeof quantity !== 'string' && typeof quantity !== 'number') {
    throw new Error(`runnerPodTemplate sets no ${resource}`);
  }
  // Go clients write "0" for a divisor that was left out.
  return String(Math.ceil(parseQuantity(quantity) / parseQuantity(Number(divisor) === 0 ? 1 : (divisor ?? 1))));
}

async function fileValue(
  { volumeName, path, key, optional }: NonNullable<ValueSource['fileKeyRef']>,
  { object, secrets }: InputContext,
): Promise<string | undefined> {
  const mount = object.spec.runnerPodTemplate?.spec?.volumeMounts?.find(({ name }) => name === volumeName);
  if (!mount) throw new Error(`runnerPodTemplate does not mount the volume ${volumeName}`);
  const text = await readFile(confined(mount.mountPath, path, 'the volume'), 'utf8').catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT') return '';
    throw error;
  });
  const line = text.split(/\r?\n/).find((each) => each.startsWith(`${key}=`));
  if (line === undefined && !optional) throw new Error(`${path} in the volume ${volumeName} has no key "${key}"`);
  const value = line?.slice(key.length + 1).replace(/^'(.*)'$/, '$1');
  secrets.add(value, key);
  return value;
}
