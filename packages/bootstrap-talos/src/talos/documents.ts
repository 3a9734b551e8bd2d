import { closestName, type JsonObject } from '@pentad/shared-runtime/data';
import { describeAt, shorten, TalosError, within } from './error.ts';
import { decodeObject, type Warn } from './schema/decode.ts';
import { API_VERSION, KINDS, MAIN_DOCUMENT, UNKNOWN_KIND } from './schema/kinds.ts';
import { tidyObject } from './schema/tidy.ts';
import type { ObjectType } from './schema/types.ts';
import { readYaml, toNode, type MappingNode, type YamlNode } from './yaml/read.ts';
import { isNull } from './yaml/scalars.ts';

/** One document of a config. */
export interface ConfigDocument {
  /** `apiVersion`, `kind` and `name` together: what a patch is matched by. */
  identity: string;
  type: ObjectType;
  body: JsonObject;
  /** A JSON patch has left values as they were given, without the types of their fields. */
  untyped?: true;
}

/** A document as a user wrote it. */
export interface SourceDocument extends Pick<ConfigDocument, 'identity' | 'type'> {
  node: MappingNode;
  /** Names the text and the document in it, for messages. */
  label: string;
}

/** Takes a warning apart from its origin, so that a field is reported once and not again for each later patch. */
export type Report = (label: string, warning: string) => void;

export function warnAs(label: string, report: Report): Warn {
  return (path, problem) => report(label, describeAt(path, problem));
}

export function isMain({ type }: Pick<ConfigDocument, 'type'>): boolean {
  return type === MAIN_DOCUMENT;
}

function textField(node: MappingNode, name: string): string {
  const child = node.entries.get(name);
  return child?.kind === 'scalar' && !isNull(child) ? child.text : '';
}

function identify(node: MappingNode): Pick<ConfigDocument, 'identity' | 'type'> {
  const [apiVersion, kind] = [textField(node, 'apiVersion'), textField(node, 'kind')];
  if (!kind) {
    if (apiVersion) throw new TalosError('has an apiVersion but no kind');
    if (node.entries.has('op')) throw new TalosError('JSON patch operations must be in a list');
    return { identity: '', type: MAIN_DOCUMENT };
  }
  if (apiVersion === 'v1' || apiVersion.includes('/')) {
    throw new TalosError('is a Kubernetes object, not a Talos document; put it into cluster.inlineManifests');
  }
  if (!apiVersion) throw new TalosError(`has a kind but no apiVersion; add apiVersion: ${API_VERSION}`);
  const meant = KINDS.has(kind) ? undefined : (closestName(kind, KINDS.keys()) ?? withSuffix(kind));
  if (meant !== undefined) throw new TalosError(`unknown kind; did you mean ${meant}?`);
  if (KINDS.has(kind) && !/^v\d+(?:(?:alpha|beta)\d+)?$/.test(apiVersion)) {
    throw new TalosError(`unknown apiVersion; did you mean ${API_VERSION}?`);
  }
  const type = (apiVersion === API_VERSION ? KINDS.get(kind) : undefined) ?? UNKNOWN_KIND;
  return { identity: JSON.stringify([apiVersion, kind, textField(node, 'name')]), type };
}

function withSuffix(kind: string): string | undefined {
  return KINDS.has(`${kind}Config`) ? `${kind}Config` : undefined;
}

export function identifyDocuments(nodes: readonly YamlNode[], textLabel: string): SourceDocument[] {
  return nodes.map((node, index) => {
    const kind = node.kind === 'mapping' ? shorten(textField(node, 'kind')) : '';
    const label = [textLabel, nodes.length > 1 && `document ${index + 1}`, kind].filter(Boolean).join(', ');
    if (node.kind !== 'mapping') throw new TalosError(`${label}: a Talos document must be a mapping`);
    return { ...within(label, () => identify(node)), node, label };
  });
}

export function refuseDuplicates(documents: readonly SourceDocument[]): void {
  const seen = new Set<string>();
  for (const { identity, label } of documents) {
    if (seen.has(identity)) throw new TalosError(`${label}: the same document appears twice in one text`);
    seen.add(identity);
  }
}

export function decodeDocument({ identity, type, node, label }: SourceDocument, report: Report): ConfigDocument {
  if (type === UNKNOWN_KIND) report(label, `unknown kind ${shorten(textField(node, 'kind'))}, passed on unchecked`);
  const body = within(label, () => decodeObject(node, type, { path: [], warn: warnAs(label, report) }));
  return { identity, type, body };
}

/** Shapes and orders documents as Talos writes them. */
export function tidyConfig(documents: readonly ConfigDocument[]): ConfigDocument[] {
  return documents
    .map((document) => ({ ...document, body: tidyObject(document.body, document.type) }))
    .sort((a, b) => Number(isMain(b)) - Number(isMain(a)));
}

/** Reads a whole config that a user supplied. */
export function readConfig(text: string, label: string, report: Report): ConfigDocument[] {
  const sources = identifyDocuments(
    within(label, () => readYaml(text)),
    label,
  );
  if (sources.length === 0) throw new TalosError(`${label}: holds no config, which generateType none requires`);
  refuseDuplicates(sources);
  return tidyConfig(sources.map((source) => decodeDocument(source, report)));
}

/** Takes up the documents that we generated. */
export function adoptConfig(bodies: readonly JsonObject[], report: Report): ConfigDocument[] {
  const sources = identifyDocuments(
    bodies.map((body) => toNode(body)),
    'generated config',
  );
  return tidyConfig(sources.map((source) => decodeDocument(source, report)));
}
