import type { KubeObject } from '../api/object.ts';
import { closestName } from '../base/suggest.ts';
import { Stalled, Waiting } from '../controller/errors.ts';
import { ADOPT_ANNOTATION, PROTECT_ANNOTATION } from './names.ts';

/** Drops the domain that people add to our prefix: `pentad.io/protect`. */
function withoutDomain(annotation: string): string {
  return annotation.replace(/^(pentad)\.[^/]*\//i, '$1/');
}

/** Any value but "false" counts, and so does a slip in the name. */
function protectionIn(entries: Record<string, string> = {}): string | undefined {
  return Object.entries(entries).find(
    ([name, value]) => value !== 'false' && closestName(withoutDomain(name), [PROTECT_ANNOTATION]) !== undefined,
  )?.[0];
}

/** Whoever sets it as a label means the same. */
export function isProtected({ metadata }: KubeObject): boolean {
  return (protectionIn(metadata.annotations) ?? protectionIn(metadata.labels)) !== undefined;
}

/** Throws a wait while the object is protected. `action` completes "…, so it does not": "delete its machines". */
export function requireUnprotected(object: KubeObject, action: string): void {
  const { name, annotations, labels } = object.metadata;
  for (const [place, key] of Object.entries({ annotation: protectionIn(annotations), label: protectionIn(labels) })) {
    if (key === undefined) continue;
    const problem = `${object.kind} ${name} has the ${place} ${key}, so it does not ${action}`;
    throw new Waiting('DeletionProtected', `${problem}: remove the ${place} to go on`, { severity: 'Warning' });
  }
}

/** Stops at an annotation that is one or two slips away from one that we act on, since it would be ignored. */
export function requireSpeltAnnotations({ metadata }: KubeObject, own: readonly string[] = []): void {
  const known = [ADOPT_ANNOTATION, PROTECT_ANNOTATION, ...own];
  for (const name of Object.keys(metadata.annotations ?? {})) {
    const meant = known.includes(name) ? undefined : closestName(withoutDomain(name), known);
    if (meant === undefined) continue;
    throw new Stalled(
      'AnnotationMisspelt',
      `The annotation ${name} has no meaning: rename it to ${meant}, or remove it`,
    );
  }
}
