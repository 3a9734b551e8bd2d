import { Secret } from '@pentad/shared-runtime';
import { cloneJson, type JsonObject } from '@pentad/shared-runtime/data';
import { ClusterRole } from './kinds.ts';
import { clientConfigsOf, isKind, type Manifest } from './manifest.ts';
import { withoutStringData } from './string-data.ts';

// A line break, which older generators wrote because the field was required.
const PLACEHOLDER_BUNDLE = 'Cg==';
// As `kubectl get -o yaml` shows them. A stale version or UID would make every apply a conflict.
const SERVER_SET = [
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'generation',
  'managedFields',
  'resourceVersion',
  'selfLink',
  'uid',
];

/** Leaves out what the API server or another controller fills in, so that applying never undoes their work. */
export function dropForeignFields(objects: readonly Manifest[]): Manifest[] {
  return objects.map(({ status, ...original }) => {
    const object = cloneJson<Manifest>(original);
    for (const field of SERVER_SET) delete (object.metadata as JsonObject)[field];
    if (isKind(object, ClusterRole) && object.aggregationRule) delete object.rules;
    const isInjected = Object.keys(object.metadata.annotations ?? {}).some((key) =>
      key.startsWith('cert-manager.io/inject'),
    );
    for (const config of clientConfigsOf(object)) {
      if (isInjected || !config.caBundle || config.caBundle === PLACEHOLDER_BUNDLE) delete config.caBundle;
    }
    return isKind(object, Secret) ? withoutStringData(object) : object;
  });
}
