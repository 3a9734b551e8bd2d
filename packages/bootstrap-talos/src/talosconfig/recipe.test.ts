import { expect, test } from '@jest/globals';
import { ANNOTATION_PREFIX, ANNOTATIONS } from '../api/names.ts';
import { parseContract, renderJob, throwawayBundle } from '../talos/index.ts';
import { readSecretPatches } from './patch-secrets.ts';
import { recipeFor } from './recipe.ts';

const bundle = await throwawayBundle(parseContract('v1.13'));

function subjectOf({ spec, own, shared, version = 'v1.34.3' }) {
  return {
    config: {
      kind: 'TalosConfig',
      metadata: { name: 'a', annotations: own },
      spec: { generateType: 'worker', ...spec },
    },
    owner: { kind: 'Machine', metadata: { name: 'm' }, spec: { version, failureDomain: '2' } },
    cluster: {
      kind: 'Cluster',
      metadata: { name: 'c', annotations: shared },
      spec: { controlPlaneEndpoint: { host: '192.0.2.1', port: 6443 } },
    },
  };
}

const render = async (given, firstDefault?) =>
  recipeFor(subjectOf(given), { secretPatches: [], firstDefault, engine: renderJob.run }).render(bundle);

const configPatches = [{ op: 'add', path: '/machine/nodeLabels', value: { zone: 'z{{ machine.failureDomain }}' } }];

test.each([
  [{ own: { [`${ANNOTATION_PREFIX}/patch-secret`]: 'a' } }, 'InvalidConfig', /of TalosConfig a .*\/patch-secrets\?/],
  [{ own: { 'bootstrap.cluster.x-k8s.io/patch-secrets': 'a' } }, 'InvalidConfig', /did you mean talos\./],
  [{ shared: { [`${ANNOTATION_PREFIX}/colour`]: 'a' } }, 'InvalidConfig', /colour of Cluster c .* remove it/],
  [{ spec: { configPatches } }, 'SubstitutionUndecided', /substitute to "true"/],
  [{ spec: { configPatches }, own: { [ANNOTATIONS.substitute]: 'yes' } }, 'InvalidConfig', /"true" or "false"/],
  [{ version: '' }, 'KubernetesVersionMissing', /Machine m names no Kubernetes version/],
])('%j gives no config', async (given, reason, message) => {
  await expect(render(given)).rejects.toMatchObject({
    name: 'Stalled',
    reason,
    message: expect.stringMatching(message),
  });
});

test.each([
  [{ shared: { 'example.com/patch-secrets': 'a' } }, 'kubelet:v1.34.3'],
  [{ spec: { configPatches }, own: { [ANNOTATIONS.substitute]: 'true' } }, 'zone: z2'],
  [
    {
      spec: { strategicPatches: ['machine: {env: {a: "{{ machine.name }}"}}'] },
      shared: { [ANNOTATIONS.substitute]: 'false' },
    },
    '{{ machine.name }}',
  ],
  [{ version: '', spec: { strategicPatches: ['machine: {kubelet: {image: mine:v1.33.0}}'] } }, 'mine:v1.33.0'],
])('%j gives a config with %s', async (given, text) => {
  expect((await render(given)).text).toContain(text);
});

test("a cluster's first default outlasts the provider's, and gives way to a choice", async () => {
  expect((await render({}, 'v1.11')).contract).toEqual({ major: 1, minor: 11 });
  expect((await render({ spec: { talosVersion: 'v1.12' } }, 'v1.11')).contract).toEqual({ major: 1, minor: 12 });
});

test('a Secret that is named without end is refused before it is all read', async () => {
  let reads = 0;
  const secret = { data: { patch: btoa('#'.repeat(1_000_000)) } };
  const subject = subjectOf({ own: { [ANNOTATIONS.patchSecrets]: 'big,'.repeat(600) } });
  await expect(readSecretPatches(subject, async () => (reads++, secret))).rejects.toThrow('200 patches or 2 MiB');
  expect(reads).toBe(3);
});
