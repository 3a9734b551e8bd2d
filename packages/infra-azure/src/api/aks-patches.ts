import { describeError, Stalled } from '@pentad/shared-runtime';
import {
  applyMergePatch,
  cloneJson,
  formatBytes,
  isJsonObject,
  isList,
  LruMap,
  parseYamlDocuments,
  sha256,
  valueAt,
  type JsonObject,
} from '@pentad/shared-runtime/data';

// Users write these patches for Azure Service Operator's objects. Each is translated into a patch of Azure's own body.

const MAX_PATCHES = 32;
/** Of all patches together. One may carry the ten certificate authorities that AKS takes. */
const MAX_BYTES = 256 * 1024;
/** Every worker may read that many on the main thread at the same moment. */
const MAX_TOKENS = 8000;
/** A pass asks for its patches several times, and so does a review. */
const lastParsed = new LruMap<string, JsonObject[]>(32);
const AT_THE_TOP = ['location', 'tags', 'sku', 'identity', 'extendedLocation', 'kind'];
const ENDS_IN_ID =
  /^(vnetSubnet|podSubnet|nodePublicIPPrefix|proximityPlacementGroup|hostGroup|capacityReservationGroup|diskEncryptionSet)$/;
const NEEDS_THE_OPERATOR = /^(owner|azureName|adminPassword|secret|serverAppSecret)$|FromConfig$|References$/;
/** Their keys are the user's own words. */
const FREE_MAPS = ['tags', 'nodeLabels', 'config'];

export type Target = 'cluster' | 'pool';

function unsupported(path: string): Stalled {
  return new Stalled(
    'UnsupportedPatch',
    `A patch sets ${path}, which only Azure Service Operator can resolve: give an armId, or remove it`,
  );
}

function referenceField(key: string, path: string): string {
  const name = key.replace(/Reference$/, '');
  if (key === 'reference') return 'id';
  if (ENDS_IN_ID.test(name)) return `${name}ID`;
  if (/resource$/i.test(name)) return `${name}Id`;
  throw unsupported(path);
}

function translate(value: unknown, path: string): unknown {
  if (isList(value)) return value.map((item, index) => translate(item, `${path}[${index}]`));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, inner]) => {
    const at = `${path}.${key}`;
    if (FREE_MAPS.includes(key)) return [key, inner];
    if (NEEDS_THE_OPERATOR.test(key)) throw unsupported(at);
    if (key === 'userAssignedIdentities' && isList(inner)) {
      return [key, Object.fromEntries(inner.map((item) => [String(valueAt(translate(item, at), ['id'])), {}]))];
    }
    if (!/^reference$|Reference$/.test(key)) return [key, translate(inner, at)];
    const id = inner === null ? null : valueAt(inner, ['armId']);
    if (id === undefined) throw unsupported(at);
    return [referenceField(key, at), id];
  });
  return Object.fromEntries(entries);
}

function parse(texts: readonly string[]): JsonObject[] {
  const digest = sha256(JSON.stringify(texts));
  const documents = lastParsed.get(digest) ?? parseAfresh(texts);
  lastParsed.set(digest, documents);
  return cloneJson(documents);
}

function parseAfresh(texts: readonly string[]): JsonObject[] {
  try {
    if (texts.length > MAX_PATCHES) throw new Error(`there are more than ${MAX_PATCHES} patches`);
    const limits = { maxBytes: MAX_BYTES, maxTokens: Math.floor(MAX_TOKENS / texts.length) };
    let bytes = 0;
    const documents = texts.flatMap((text, index) => {
      const parsed = parseYamlDocuments(text, `patch ${index + 1}`, limits);
      // Aliases can make it longer than its text.
      bytes += Math.max(Buffer.byteLength(text), JSON.stringify(parsed).length);
      if (bytes > MAX_BYTES) throw new Error(`together they are larger than ${formatBytes(MAX_BYTES)}`);
      return parsed;
    });
    if (!documents.every(isJsonObject)) throw new Error('a patch is not an object');
    return documents;
  } catch (cause) {
    throw new Stalled('UnsupportedPatch', 'Cannot read the patches', { cause });
  }
}

/** Reads the patches, and gives the function that applies them to a body. */
export function patcherOf(texts: readonly string[] = [], target: Target): (body: JsonObject) => JsonObject {
  const patches = parse(texts).map(({ spec }) => {
    const { operatorSpec, ...rest } = isJsonObject(spec) ? spec : {};
    const entries = Object.entries(translate(rest, 'spec') as JsonObject);
    const isTop = ([key]: [string, unknown]): boolean => target === 'cluster' && AT_THE_TOP.includes(key);
    return {
      ...Object.fromEntries(entries.filter(isTop)),
      properties: Object.fromEntries(entries.filter((each) => !isTop(each))),
    };
  });
  return (body) => patches.reduce<unknown>(applyMergePatch, body) as JsonObject;
}

export function patchWarnings(texts: readonly string[] = [], target: Target): string[] {
  try {
    patcherOf(texts, target);
    const isIgnored = parse(texts).some((patch) => patch.metadata ?? valueAt(patch, ['spec', 'operatorSpec']));
    return isIgnored
      ? [
          'The metadata and spec.operatorSpec of a patch have no effect, since there is no Azure Service Operator object',
        ]
      : [];
  } catch (error) {
    return [`Nothing will be written to Azure. ${describeError(error)}`];
  }
}
