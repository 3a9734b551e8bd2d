import type { KubeObject } from '@pentad/shared-runtime';
import { closestName } from '@pentad/shared-runtime/data';
import { ANNOTATION_PREFIX, ANNOTATIONS } from '../api/names.ts';
import { TalosError } from '../talos/index.ts';

const KNOWN: readonly string[] = Object.values(ANNOTATIONS);

/** No schema checks an annotation's name, and a node would boot without the patch that a mistyped one names. */
export function requireKnownAnnotations({ kind, metadata }: KubeObject): void {
  for (const name of Object.keys(metadata.annotations ?? {}).filter((each) => !KNOWN.includes(each))) {
    const meant =
      closestName(name, KNOWN) ??
      KNOWN.find((known) => name === `${ANNOTATION_PREFIX.replace(/^talos\./, '')}/${known.split('/')[1] ?? ''}`);
    if (!meant && !name.startsWith(`${ANNOTATION_PREFIX}/`)) continue;
    const advice = meant ? `did you mean ${meant}?` : 'remove it';
    throw new TalosError(`the annotation ${name} of ${kind} ${metadata.name} is unknown; ${advice}`);
  }
}
