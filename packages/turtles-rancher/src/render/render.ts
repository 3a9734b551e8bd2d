import { ownerReference, Stalled } from '@pentad/shared-runtime';
import type { CAPIProvider } from '../api/capi-provider.ts';
import type { ImageEntry } from '../api/clusterctl-config.ts';
import { INSTALLED } from '../api/names.ts';
import { providerLabel } from '../api/provider-types.ts';
import { useRancherCertificates } from './certificates.ts';
import { customizeDeployments } from './deployments.ts';
import { dropForeignFields } from './foreign-fields.ts';
import { overrideImages } from './images.ts';
import { parseManifests, type Manifest } from './manifest.ts';
import { patchObjects } from './patches.ts';
import { mark, retarget, type Target } from './retarget.ts';
import { checkStringData } from './string-data.ts';
import { MissingVariablesError, substitute, type Variables } from './substitute.ts';

export interface RenderSettings {
  provider: CAPIProvider;
  isNamespaced: Target['isNamespaced'];
  images: readonly ImageEntry[];
  rancherCertificates: boolean;
  onUnmatchedPatch?: (field: string) => void;
}

type Stage = [reason: string, transform: (objects: readonly Manifest[]) => Manifest[]];

const unusable = (reason: string, cause: unknown): Stalled =>
  new Stalled(reason, 'Cannot render the components', { cause, conditions: [INSTALLED] });

/** The objects of a components file and of the additional manifests, with the variables of `secret` filled in. */
export function readComponents(
  texts: readonly string[],
  variables: Variables,
  secret = 'the config Secret',
): Manifest[] {
  try {
    const text = substitute(texts.join('\n---\n'), variables);
    const objects = parseManifests(
      text,
      texts.length > 1 ? 'the components and additional manifests' : 'the components',
    );
    for (const object of objects) checkStringData(object, text);
    // Applying nothing would prune everything.
    if (objects.length === 0) throw new Error('they hold no object');
    return objects;
  } catch (cause) {
    const advice = `Add them to ${secret}, or to spec.variables`;
    throw unusable(
      'ComponentsFetchError',
      cause instanceof MissingVariablesError ? new Error(`${cause.message}. ${advice}`) : cause,
    );
  }
}

/** What to apply. Each stage is pure, and has the reason that its failure is reported under. */
export function render(components: readonly Manifest[], settings: RenderSettings): Manifest[] {
  const { provider, isNamespaced, images, rancherCertificates, onUnmatchedPatch } = settings;
  const { namespace = '' } = provider.metadata;
  const label = providerLabel(provider);
  const markAsOurs: Stage[1] = (objects) => mark(objects, label, ownerReference(provider));
  const stages: Stage[] = [
    ['ComponentsFetchError', (objects) => markAsOurs(retarget(objects, { namespace, isNamespaced }))],
    ['ComponentsCustomizationError', (objects) => customizeDeployments(objects, provider.spec)],
    // Marked again, since an object that a patch had unmarked could never be found or removed.
    ['ComponentsPatchError', (objects) => markAsOurs(patchObjects(objects, provider.spec, onUnmatchedPatch))],
    ['ComponentsImageOverrideError', (objects) => overrideImages(objects, label, images)],
    ['ComponentsCustomizationError', dropForeignFields],
    [
      'ComponentsCustomizationError',
      (objects) => (rancherCertificates ? useRancherCertificates(objects) : [...objects]),
    ],
  ];
  return stages.reduce<Manifest[]>(
    (objects, [reason, transform]) => {
      try {
        return transform(objects);
      } catch (cause) {
        throw unusable(reason, cause);
      }
    },
    [...components],
  );
}
