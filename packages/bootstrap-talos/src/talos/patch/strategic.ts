import {
  decodeDocument,
  identifyDocuments,
  isMain,
  refuseDuplicates,
  tidyConfig,
  type ConfigDocument,
  type Report,
  type SourceDocument,
} from '../documents.ts';
import { TalosError, within } from '../error.ts';
import { decodeObject } from '../schema/decode.ts';
import { toNode, type YamlNode } from '../yaml/read.ts';
import { applyDeletion, isDeletion, splitDeletions } from './deletions.ts';
import { mergeObjects } from './merge.ts';

const IDENTITY_FIELDS = new Set(['apiVersion', 'kind', 'name']);

export function applyStrategicPatch(
  config: readonly ConfigDocument[],
  patch: { label: string; nodes: readonly YamlNode[] },
  report: Report,
): ConfigDocument[] {
  const sources = identifyDocuments(patch.nodes, patch.label);
  refuseDuplicates(sources.filter(({ node }) => !isDeletion(node)));
  const documents = new Map(config.map((document) => [document.identity, retype(document)]));
  for (const source of sources) {
    const patched = patchDocument(documents.get(source.identity), source, report);
    if (patched) documents.set(source.identity, patched);
    else documents.delete(source.identity);
  }
  return tidyConfig([...documents.values()]);
}

/** The values were checked when the JSON patch gave them. */
function retype({ untyped, ...document }: ConfigDocument): ConfigDocument {
  const node = untyped ? toNode(document.body) : undefined;
  if (node?.kind !== 'mapping') return document;
  return { ...document, body: decodeObject(node, document.type, { path: [], warn: () => undefined }) };
}

function patchDocument(
  existing: ConfigDocument | undefined,
  source: SourceDocument,
  report: Report,
): ConfigDocument | undefined {
  const { label, type } = source;
  if (isDeletion(source.node)) {
    if (isMain(source)) throw new TalosError(`${label}: the main document cannot be deleted`);
    return undefined;
  }
  const { deletions, rest } = within(label, () => splitDeletions(source.node));
  const patch = decodeDocument({ ...source, node: rest }, report);
  if (!existing) {
    const onlyDeletes = deletions.length > 0 && rest.entries.keys().every((key) => IDENTITY_FIELDS.has(key));
    return onlyDeletes ? undefined : patch;
  }
  return within(label, () => {
    const base = deletions.reduce((body, deletion) => applyDeletion(body, type, deletion), existing.body);
    return { ...existing, body: mergeObjects({ base, patch: patch.body }, type, []) };
  });
}
