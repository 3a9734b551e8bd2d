import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { TOPOLOGY_DRY_RUN_ANNOTATION } from '@pentad/shared-runtime';
import { TalosConfig, TalosConfigTemplate } from '../src/api/resources.ts';
import { PROVIDER, V1alpha3, World } from './world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const world = await World.create(sandbox, { launch: false });
const worker = { generateType: 'worker' };

test.each([TalosConfig, V1alpha3])('the spec of a $version TalosConfig cannot change', async (kind) => {
  await world.config(kind.version, worker, { kind });
  const patch = (spec) => world.client.patch(kind, world.ref(kind.version), { spec });
  await expect(patch({ talosVersion: 'v1.12' })).rejects.toThrow('TalosConfig.Spec is immutable');
  await expect(patch({ hostname: {}, strategicPatches: [] })).resolves.toBeDefined();
});

test('an unknown hostname source is refused', async () => {
  await expect(world.config('h', { ...worker, hostname: { source: 'Random' } })).rejects.toThrow(
    'spec.hostname.source: must be MachineName or InfrastructureName',
  );
});

test("a template changes only in ClusterClass's dry runs", async () => {
  await world.client.create(TalosConfigTemplate, { metadata: world.ref('t'), spec: { template: { spec: worker } } });
  const spec = { template: { spec: { talosVersion: 'v1.13' } } };
  const metadata = { annotations: { [TOPOLOGY_DRY_RUN_ANNOTATION]: '' } };
  const patch = (dryRun, body) => world.client.patch(TalosConfigTemplate, { ...world.ref('t'), dryRun }, body);
  await expect(patch(true, { metadata, spec })).resolves.toMatchObject({ spec });
  await expect(patch(true, { spec })).rejects.toThrow('TalosConfigTemplate.Spec is immutable');
  await expect(patch(false, { metadata, spec })).rejects.toThrow('TalosConfigTemplate.Spec is immutable');
});

test('kubectl warns of a template that can never work', async () => {
  const spec = { template: { spec: { ...worker, talosVersion: 'latest' } } };
  const template = { apiVersion: TalosConfig.apiVersion, kind: 'TalosConfigTemplate', metadata: world.ref('w'), spec };
  const { code, stderr } = await sandbox.kubectl(['create', '-f', '-'], { input: JSON.stringify(template) });
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('"latest" is not a Talos version') });
});
