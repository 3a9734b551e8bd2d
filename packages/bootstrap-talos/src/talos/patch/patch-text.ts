import type { ConfigDocument, Report } from '../documents.ts';
import { within } from '../error.ts';
import { readYaml, toValue, type YamlNode } from '../yaml/read.ts';
import { applyJsonPatch, type JsonPatch } from './json-patch.ts';
import { applyStrategicPatch } from './strategic.ts';

export interface PatchText {
  /** Where the text came from, for messages: `strategicPatches[2]`. */
  label: string;
  text: string;
}

export type ParsedPatch = JsonPatch | { label: string; nodes: readonly YamlNode[] };

/** A patch's text holds Talos documents, or a list of JSON patch operations, or nothing. */
export function parsePatch({ label, text }: PatchText, countSize: (node: YamlNode) => void): ParsedPatch {
  const nodes = within(label, () => readYaml(text));
  within(`${label}, with the patches before it`, () => nodes.forEach((node) => countSize(node)));
  if (!nodes.every((node) => node.kind === 'list')) return { label, nodes };
  const operations = nodes.flatMap(({ items }) => items.map((item) => toValue(item)));
  return { label, operations, labelOf: (index) => `${label}[${index}]` };
}

export function applyPatch(config: readonly ConfigDocument[], patch: ParsedPatch, report: Report): ConfigDocument[] {
  return 'operations' in patch ? applyJsonPatch(config, patch, report) : applyStrategicPatch(config, patch, report);
}
