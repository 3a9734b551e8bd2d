import { keyOf, type KubeObject } from '@pentad/shared-runtime';
import { SHARE_ANNOTATION } from '../api/names.ts';

/** Why a password from this Secret may not be written into a namespace, if it may not. */
export function reasonToWithhold({ metadata }: KubeObject, namespace: string | undefined): string | undefined {
  const shared = (metadata.annotations?.[SHARE_ANNOTATION] ?? '').split(',').map((each) => each.trim());
  if (metadata.namespace === namespace || shared.includes('*') || (namespace && shared.includes(namespace)))
    return undefined;
  return (
    `azure.json would show the password of the Secret ${keyOf(metadata)} to the namespace ${namespace ?? ''}: give the VMs a ` +
    `managed identity, or have the Secret's owner list the namespace in its annotation ${SHARE_ANNOTATION}`
  );
}
