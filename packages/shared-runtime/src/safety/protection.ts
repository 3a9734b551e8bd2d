import type { KubeObject } from '../api/object.ts';
import { closestName } from '../base/suggest.ts';
import { Stalled, Waiting } from '../controller/errors.ts';
import { ADOPT_ANNOTATION, PROTECT_ANNOTATION } from './names.ts';

/** Drops the domain that people add to our prefix: `pentad.io/protect`. */
function withoutDomain(annotation: string): string {
  return annotation.replace(/^(pentad)\.[^/]*\//i, '$1/');
}

/** The annotation that protects the object. Any value but "false" counts, and so does a slip in the name. */
export function protectionOf({ metadata }: KubeObject): string | undefined {
  return Object.entries(metadata.annotations ?? {}).find(
    ([name, value]) => value !== 'false' && closestName(withoutDomain(name), [PROTECT_ANNOTATION]) !== undefined,
  )?.[0];
}

export function isProtected(object: KubeObject): boolean {
  return protectionOf(object) !== undefined;
}

/** Throws a wait while the object is protected. `action` completes "…, so it does not": "delete its machines". */
export function requireUnprotected(object: KubeObject, action: string): void {
  const annotation = protectionOf(object);
  if (annotation === undefined) return;
  const problem = `${object.kind} ${object.metadata.name} has the annotation ${annotation}, so it does not ${action}`;
  throw new Waiting('DeletionProtected', `${problem}: remove the annotation to go on`, { severity: 'Warning' });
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
