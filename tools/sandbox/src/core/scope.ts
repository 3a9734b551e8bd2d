import type { KubeObject } from '@pentad/shared-runtime';

/** The stand-in for Cluster API core leaves namespaces that start with this to the test. */
export const MANUAL_PREFIX = 'manual-';

export function isLeftToTheTest({ metadata }: KubeObject): boolean {
  return metadata.namespace?.startsWith(MANUAL_PREFIX) ?? false;
}
