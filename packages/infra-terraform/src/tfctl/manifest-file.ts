import { groupOf, keyOf, type ObjectRef } from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import { isMap, isNode, isScalar, parseAllDocuments, type Document, type YAMLMap } from 'yaml';
import { GROUP } from '../api/names.ts';

/** Sets `spec.approvePlan` of one object in a file's text, and leaves every other character as it is. */
export function withApproval(text: string, ref: ObjectRef, planId: string): string {
  const spec = documentOf(text, ref).get('spec');
  if (!isMap(spec) || spec.items.length === 0) throw new Error(`the spec of ${keyOf(ref)} is missing or an alias`);
  if (spec.get('approvePlan') === 'auto') {
    throw new Error('the file says approvePlan: auto, which this would replace; approve the plan without --filename');
  }
  const edited = spliced(text, spec, planId);
  if (documentOf(edited, ref).getIn(['spec', 'approvePlan']) !== planId) throw new Error('cannot edit the file safely');
  return edited;
}

function spliced(text: string, spec: YAMLMap, planId: string): string {
  const quoted = JSON.stringify(planId);
  const value = /^[\w/.-]+$/.test(planId) ? planId : quoted;
  const rangeOf = (node: unknown): readonly number[] => (isNode(node) ? (node.range ?? []) : []);
  const existing = spec.items.find(({ key }) => isScalar(key) && key.value === 'approvePlan');
  if (existing) {
    const [, keyEnd = 0] = rangeOf(existing.key);
    const [start = 0, end = 0] = rangeOf(existing.value);
    if (start < end) return text.slice(0, start) + (text[start] === '"' ? quoted : value) + text.slice(end);
    return text.slice(0, keyEnd) + text.slice(keyEnd).replace(':', () => `: ${value}`);
  }
  const [start = 0] = rangeOf(spec.items[0]?.key);
  const indent = text.slice(text.lastIndexOf('\n', start) + 1, start);
  const line = `approvePlan: ${value}${text.includes('\r\n') ? '\r\n' : '\n'}${indent}`;
  return text.slice(0, start) + (spec.flow ? `"approvePlan": ${quoted}, ` : line) + text.slice(start);
}

function documentOf(text: string, ref: ObjectRef): Document {
  const matches = parseAllDocuments(text, { logLevel: 'silent' }).filter((document) => {
    const [problem] = document.errors;
    if (problem) throw new Error(`the file is not valid YAML, at line ${problem.linePos?.[0].line ?? 1}`);
    const field = (...path: string[]): unknown => valueAt(document.toJS(), path);
    const isOurKind = field('kind') === 'Terraform' && groupOf(String(field('apiVersion'))) === GROUP;
    return (
      isOurKind &&
      field('metadata', 'name') === ref.name &&
      (field('metadata', 'namespace') ?? ref.namespace) === ref.namespace
    );
  });
  const [match, ...others] = matches;
  if (match && others.length === 0) return match;
  throw new Error(`the file has ${match ? 'several documents' : 'no document'} for the Terraform object ${keyOf(ref)}`);
}
