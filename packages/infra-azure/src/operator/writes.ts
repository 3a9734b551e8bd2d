import {
  beside,
  controllerReference,
  hasAnnotation,
  isDeleting,
  isOwnedBy,
  type Kind,
  type KubeObject,
  type Run,
} from '@pentad/shared-runtime';
import { isList, sha256, valueAt } from '@pentad/shared-runtime/data';
import { covers } from '../aks/updates.ts';
import { KEEP_ANNOTATION, MODEL_ANNOTATION, OWN_POLICY_ANNOTATION } from '../api/names.ts';
import { POLICY_ANNOTATION, policyOf } from '../cluster/service-operator.ts';
import { hashOf, isProbe, PROBE, SUSPENDED } from './claims.ts';
import type { Found } from './embedded.ts';
import type { Manifest } from './manifests.ts';

/** The Go provider's name, so that a field which the spec drops is removed whoever applied it. */
const fieldManager = 'capz-manager';
/** In place of the hash, from the end of a pause until the next apply. */
const RESUMED = 'resumed';

export interface Target {
  kind: Kind;
  live: KubeObject | undefined;
  /** `detached` is managed, but outlives its object in Azure. */
  as?: 'probe' | 'detached';
}

/** Whether its policy is one of these, and not the one that we have put there. */
function hasPersonsPolicy(object: KubeObject, policies: string[]): boolean {
  const policy = policyOf(object);
  if (!policies.includes(policy)) return false;
  if (isProbe(object) || hashOf(object) === SUSPENDED) return policy !== 'skip';
  return policy === 'skip' || !hasAnnotation(object, OWN_POLICY_ANNOTATION);
}

/** Whether a person wants its resource kept. Call it before replacing the object's policy, which it records. */
async function noteKeep(
  { object: holder, client }: Run<KubeObject>,
  { kind, object }: Found,
  policies: string[],
): Promise<boolean> {
  if (hasAnnotation(object, KEEP_ANNOTATION)) return true;
  if (!hasPersonsPolicy(object, policies) || asksToKeep(holder, object)) return false;
  const { namespace, name } = object.metadata;
  await client.patch(kind, { namespace, name }, { metadata: { annotations: { [KEEP_ANNOTATION]: 'true' } } });
  return true;
}

function policyFor({ metadata }: Manifest, as: Target['as'], isKept: boolean): Record<string, string> {
  if (as === 'probe') return { [POLICY_ANNOTATION]: 'skip' };
  const own = metadata.annotations?.[POLICY_ANNOTATION] ?? (isKept ? 'detach-on-delete' : '');
  if (as) return { [POLICY_ANNOTATION]: 'detach-on-delete', [OWN_POLICY_ANNOTATION]: own };
  return own ? { [POLICY_ANNOTATION]: own } : {};
}

/** Applies the manifest, unless the live object is what it would give. */
export async function applyManifest(
  run: Run<KubeObject>,
  manifest: Manifest,
  { kind, live, as }: Target,
): Promise<KubeObject> {
  const { object: holder, client } = run;
  const ref = beside(holder, manifest.metadata.name);
  const isResumed = hashOf(live) === SUSPENDED;
  const startsDetaching = as === 'detached' && live !== undefined && !hasAnnotation(live, OWN_POLICY_ANNOTATION);
  // An object that is being adopted may have been left on `skip` by its former owner.
  const replaced = as || isResumed ? ['detach-on-delete', ...(startsDetaching ? ['skip'] : [])] : [];
  const isKept = live !== undefined && (await noteKeep(run, { kind, object: live }, replaced));
  const annotations = { ...manifest.metadata.annotations, ...policyFor(manifest, as, isKept) };
  // The operator would export the credentials of whatever a probe finds.
  const spec = as === 'probe' && manifest.spec ? { ...manifest.spec, operatorSpec: undefined } : manifest.spec;
  const metadata = { ...manifest.metadata, ...ref, annotations, ownerReferences: [controllerReference(holder)] };
  const draft = { ...manifest, metadata, spec };
  const hash = (as === 'probe' ? PROBE : '') + sha256(JSON.stringify(draft)).slice(0, 16);
  if (live && hashOf(live) === hash && isOwnedBy(live, holder) && covers(valueAt(live, ['spec']), spec)) return live;
  if (isResumed) {
    const restored = {
      [POLICY_ANNOTATION]: annotations[POLICY_ANNOTATION] ?? null,
      [OWN_POLICY_ANNOTATION]: annotations[OWN_POLICY_ANNOTATION] ?? null,
      // Should the apply fail, this policy must not pass for one that a person set during the pause.
      [MODEL_ANNOTATION]: RESUMED,
    };
    await client.patch(kind, { ...ref, fieldManager }, { metadata: { annotations: restored } });
  }
  annotations[MODEL_ANNOTATION] = hash;
  return client.apply(kind, draft, { fieldManager });
}

/** Stops the operator's work on it. The next apply takes that back. */
export async function suspend(run: Run<KubeObject>, { kind, object }: Found): Promise<void> {
  if (policyOf(object) === 'skip') return;
  await noteKeep(run, { kind, object }, ['detach-on-delete']);
  const { namespace, name, annotations: present = {} } = object.metadata;
  const own = present[OWN_POLICY_ANNOTATION] ?? present[POLICY_ANNOTATION] ?? '';
  const annotations = { [POLICY_ANNOTATION]: 'skip', [OWN_POLICY_ANNOTATION]: own, [MODEL_ANNOTATION]: SUSPENDED };
  await run.client.patch(kind, { namespace, name, fieldManager }, { metadata: { annotations } });
}

/** The spec may have come to say so during a pause or a deletion, when nothing is applied. */
function asksToKeep(holder: KubeObject, { kind, metadata }: KubeObject): boolean {
  const manifests = valueAt(holder, ['spec', 'resources']);
  return (isList(manifests) ? manifests : []).some((each) => {
    const policy = valueAt(each, ['metadata', 'annotations', POLICY_ANNOTATION]);
    const isItsManifest = valueAt(each, ['kind']) === kind && valueAt(each, ['metadata', 'name']) === metadata.name;
    return isItsManifest && (policy === 'skip' || policy === 'detach-on-delete');
  });
}

/** Deletes it under its manifest's policy, or a pause or a protection that has ended would leave the resource in Azure. */
export async function deleteObject(
  { object: holder, client }: Run<KubeObject>,
  { kind, object }: Found,
): Promise<void> {
  if (isDeleting(object)) return;
  const { namespace, name, uid, resourceVersion } = object.metadata;
  const replaced = object.metadata.annotations?.[OWN_POLICY_ANNOTATION];
  const isKept = hasAnnotation(object, KEEP_ANNOTATION) || hasPersonsPolicy(object, ['skip', 'detach-on-delete']);
  const own = asksToKeep(holder, object) || (replaced !== undefined && isKept) ? 'skip' : replaced;
  if (own !== undefined) {
    const annotations = { [POLICY_ANNOTATION]: own || null };
    // Locked, since a person may have just set a policy.
    await client.patch(kind, { namespace, name, fieldManager }, { metadata: { resourceVersion, annotations } });
  }
  await client.delete(kind, { namespace, name }, { uid });
}
