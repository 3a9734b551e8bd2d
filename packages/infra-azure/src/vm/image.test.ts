import { expect, test } from '@jest/globals';
import { defaultImage, imageOf } from './image.ts';

test.each([
  ['Linux', 'v1.30.3', { publisher: 'cncf-upstream', sku: 'ubuntu-2204-gen1', version: '130.3.20240717' }],
  ['Windows', 'v1.28.4', { offer: 'capi-windows', version: '128.4.20231122' }],
  ['Linux', 'v1.30.4', { communityGalleryImageId: expect.stringContaining('/capi-ubun2-2404/Versions/1.30.4') }],
])('the default %s image for %s comes from where it was published', (osType, version, reference) => {
  const machine = { metadata: {}, spec: { osDisk: { osType } } };
  expect(imageOf(defaultImage(machine, version)).imageReference).toMatchObject(reference);
});

test.each([
  ['/CommunityGalleries/g/Images/i/Versions/1.0.0', 'communityGalleryImageId'],
  ['/sharedGalleries/g/images/i/versions/latest', 'sharedGalleryImageId'],
  ['/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/images/i', 'id'],
])('the image %s is sent as %s', (id, field) => expect(imageOf({ id }).imageReference).toEqual({ [field]: id }));

test('an empty windowsServerVersion, as the templates of the Go provider have it, means the default', () => {
  const machine = { metadata: { annotations: { windowsServerVersion: '' } }, spec: { osDisk: { osType: 'Windows' } } };
  expect(defaultImage(machine, 'v1.34.3').computeGallery.name).toBe('capi-win-2022-containerd');
});
