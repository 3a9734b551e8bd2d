export { hasUnsafeInteger, parseWithBigInts, stringifyWithBigInts } from '../base/big-ints.ts';
export { parseBoundedJson, requireBoundedJson } from '../base/bounded-json.ts';
export { formatBytes, MIB, sha256 } from '../base/bytes.ts';
export {
  cloneJson,
  formatPath,
  isJsonObject,
  isList,
  jsonEqual,
  ownValue,
  setOwnValue,
  setValueAt,
  textAt,
  tryParseJson,
  valueAt,
  type JsonObject,
} from '../base/json.ts';
export { LruMap } from '../base/lru.ts';
export { sortedBy, sortedEntries } from '../base/order.ts';
export { Redactor } from '../base/redactor.ts';
export { closestName } from '../base/suggest.ts';
export { decodeText } from '../base/text.ts';
export { formatYamlDocuments, parseYamlDocuments } from '../base/yaml.ts';

export { applyMergePatch, createMergePatch } from '../patch/merge-patch.ts';
