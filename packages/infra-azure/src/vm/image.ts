import type { ImageReference, Plan } from '@azure/arm-compute';
import { Stalled } from '@pentad/shared-runtime';
import type { ImageSpec } from '../api/machine-spec.ts';
import type { AzureMachine } from '../api/resources.ts';
import { groupId } from '../arm/id.ts';
import { marketplaceImage } from './marketplace.ts';
import { isWindows } from './names.ts';

const COMMUNITY_GALLERY = 'ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019';

export interface Image {
  imageReference: ImageReference;
  plan?: Plan;
}

function planOf({ publisher, offer, sku }: { publisher?: string; offer?: string; sku?: string } = {}):
  Plan | undefined {
  return publisher && offer && sku ? { publisher, product: offer, name: sku } : undefined;
}

/** Azure takes only a resource ID as `id`. The path of another gallery has a field of its own. */
function referenceTo(id = ''): ImageReference {
  if (/^\/CommunityGalleries\//i.test(id)) return { communityGalleryImageId: id };
  return /^\/SharedGalleries\//i.test(id) ? { sharedGalleryImageId: id } : { id };
}

export function imageOf({ id, marketplace, computeGallery, sharedGallery }: ImageSpec): Image {
  if (marketplace) {
    const { publisher, offer, sku, version, thirdPartyImage } = marketplace;
    return { imageReference: { publisher, offer, sku, version }, plan: planOf(thirdPartyImage ? marketplace : {}) };
  }
  const inGallery = computeGallery ?? sharedGallery;
  if (!inGallery) return { imageReference: referenceTo(id) };
  const { subscriptionID, resourceGroup, gallery, name, version } = inGallery;
  const plan = planOf(computeGallery ? computeGallery.plan : sharedGallery);
  if (!subscriptionID || !resourceGroup) {
    const communityGalleryImageId = `/CommunityGalleries/${gallery}/Images/${name}/Versions/${version}`;
    return { imageReference: { communityGalleryImageId }, plan };
  }
  const galleries = `${groupId(subscriptionID, resourceGroup)}/providers/Microsoft.Compute/galleries`;
  return { imageReference: { id: `${galleries}/${gallery}/images/${name}/versions/${version}` }, plan };
}

export function defaultImage(
  { spec, metadata }: Pick<AzureMachine, 'spec' | 'metadata'>,
  kubernetesVersion: string | undefined,
): ImageSpec {
  const version = /^v?(\d+\.\d+\.\d+)/.exec(kubernetesVersion ?? '')?.[1];
  if (!version) {
    throw new Stalled(
      'ImageUnknown',
      'The default image needs a Machine or MachinePool with a version, such as v1.34.3',
    );
  }
  const windows = metadata.annotations?.windowsServerVersion ?? '';
  const year = /^windows-(\d{4})$/.exec(windows === '' ? 'windows-2022' : windows)?.[1];
  if (isWindows(spec) && !year) {
    throw new Stalled('ImageUnknown', `The annotation windowsServerVersion is "${windows}", not like windows-2022`);
  }
  const name = isWindows(spec) ? `capi-win-${year ?? ''}-containerd` : 'capi-ubun2-2404';
  return (
    marketplaceImage(version, isWindows(spec)) ?? { computeGallery: { gallery: COMMUNITY_GALLERY, name, version } }
  );
}
