import type { ConfigDocument, Report } from '../documents.ts';
import { within } from '../error.ts';
import { readYaml, toValue } from '../yaml/read.ts';
import { applyJsonPatch } from './json-patch.ts';
import { applyStrategicPatch } from './strategic.ts';

export interface PatchText {
  /** Where the text came from, for messages: `strategicPatches[2]`. */
  label: string;
  text: string;
}

/** A patch's text holds Talos documents, or a list of JSON patch operations, or nothing. */
export function applyPatchText(
  config: readonly ConfigDocument[],
  { label, text }: PatchText,
  report: Report,
): ConfigDocument[] {
  const nodes = within(label, () => readYaml(text));
  if (!nodes.every((node) => node.kind === 'list')) return applyStrategicPatch(config, { label, nodes }, report);
  const operations = nodes.flatMap(({ items }) => items.map((item) => toValue(item)));
  return applyJsonPatch(config, { label, operations, labelOf: (index) => `${label}[${index}]` }, report);
}
