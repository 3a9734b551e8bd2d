import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { Child, CORE_CRDS, PrivateSandbox, QUICK_NODE, run } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { CustomResourceDefinition } from '@pentad/shared-runtime';
import { formatBundle } from '../src/talos/index.ts';
import { bundle } from './talosctl/configs.ts';
import { documents, PROVIDER, World } from './world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const inPackage = (file) => path.join(import.meta.dirname, '..', file);
const program = (args, input) => run(QUICK_NODE, [sandbox.bundle(PROVIDER), ...args], { input });
const QUIET = ['--webhook-port=0', '--health-addr=0', '--diagnostics-address=0'];

function expectRefusal({ code, stderr }, cause) {
  expect(code).toBe(1);
  expect(stderr.trimEnd().split('\n').at(-1)).toMatch(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
}

test('an unknown flag and an unreadable kubeconfig are named, with no stack trace', async () => {
  expectRefusal(await program(['--kubeconfg=x']), /kubeconfg.*--kubeconfig/);
  expectRefusal(await program([...QUIET, '--kubeconfig=/no/such/file']), /\/no\/such\/file/);
});

test('the bundle alone serves a cluster that has only the CRDs, but not one that it would damage', async () => {
  await using bare = await PrivateSandbox.start({ core: false, crds: CORE_CRDS });
  const args = [...QUIET, `--kubeconfig=${bare.kubeconfig}`];
  expectRefusal(await program(args), /install the CRD talosconfigs\.bootstrap\.cluster\.x-k8s\.io/);

  const crdFile = inPackage('config/crd/bootstrap.cluster.x-k8s.io_talosconfigs.yaml');
  expect(await bare.kubectl(['apply', '-f', inPackage('config/crd')])).toMatchObject({ code: 0 });
  await bare.kubectl(['wait', '--for=condition=Established', '-f', crdFile]);
  const main = path.join(sandbox.directory(), 'main.mjs');
  copyFileSync(sandbox.bundle(PROVIDER), main);
  const controller = new Child(process.execPath, [main, ...args], { name: PROVIDER });
  bare.defer(() => controller.kill());
  const world = await World.create(bare, { launch: false });
  await world.cluster('c');
  await world.machine('m', { generateType: 'controlplane' });
  await world.validate(await world.data('m'));

  const [{ metadata }] = documents(readFileSync(crdFile, 'utf8'));
  const status = { storedVersions: ['v1alpha3', 'v1beta1'] };
  await bare.client.patch(CustomResourceDefinition, { name: metadata.name, subresource: 'status' }, { status });
  expectRefusal(await program(args), /stored as v1alpha3 but no conversion webhook/);
}, 120_000);

describe('render', () => {
  const config = (name, spec) => JSON.stringify({ kind: 'TalosConfig', metadata: { name }, spec });
  const worker = { generateType: 'worker', talosVersion: 'v1.6' };

  test('prints what a template would give, with the Secrets beside it', async () => {
    const { code, stdout } = await program(['render', inPackage('examples/workers.yaml')]);
    expect(code).toBe(0);
    await new World(sandbox).validate(stdout);
    expect(stdout).toContain('example.com/machine: workers');
    expect(stdout).toContain('password: change-me');
  });

  test('reads standard input as editors save it, and uses the Cluster and Machine in it', async () => {
    const saved = `\uFEFF---\n${readFileSync(inPackage('examples/cluster.yaml'), 'utf8')}---\n`.replaceAll(
      '\n',
      '\r\n',
    );
    // Throwaway secrets would have an RSA key, which takes a second to make.
    const secrets = path.join(sandbox.directory(), 'secrets.yaml');
    writeFileSync(secrets, formatBundle(bundle));
    const { code, stdout, stderr } = await program(['render', '--secrets', secrets, '--name', 'demo-cp-2'], saved);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    const [{ cluster }, { hostname }] = documents(stdout);
    expect(cluster).toMatchObject({ clusterName: 'demo', controlPlane: { endpoint: 'https://192.0.2.10:6443' } });
    expect(hostname).toBe('demo-cp-2');
  });

  test('reads a file as Windows PowerShell writes it', async () => {
    const file = path.join(sandbox.directory(), 'config.yaml');
    writeFileSync(file, `\uFEFF${config('a', worker)}\r\n`, 'utf16le');
    expect(await program(['render', file])).toMatchObject({ code: 0, stdout: expect.stringContaining('type: worker') });
  });

  test('refuses a misspelt kind beside a good config', async () => {
    const input = `${config('good', worker)}\n---\n${config('slip', worker).replace('TalosConfig', 'Talosconfig')}`;
    expectRefusal(await program(['render'], input), /slip has the unknown kind Talosconfig; did you mean TalosConfig/);
  });

  test("gives the same config each time from talosctl's secrets", async () => {
    const home = sandbox.directory();
    const file = path.join(home, 'secrets.yaml');
    await run('talosctl', ['gen', 'secrets', '--talos-version=v1.6', `--output-file=${file}`], { env: { HOME: home } });
    const render = () => program(['render', '--secrets', file], config('a', worker));
    const [first, second] = await Promise.all([render(), render()]);
    expect(first.stdout).toContain(documents(readFileSync(file, 'utf8'))[0].trustdinfo.token);
    expect(second).toEqual(first);
  });

  test('finds the config of a TalosControlPlane', async () => {
    const controlplane = { generateType: 'controlplane', talosVersion: 'v1.6' };
    const spec = { version: 'v1.30.1', controlPlaneConfig: { controlplane } };
    const { stdout } = await program(['render', '-'], JSON.stringify({ kind: 'TalosControlPlane', spec }));
    expect(stdout).toContain('kube-apiserver:v1.30.1');
  });

  test('names each bad config, prints the good ones and fails', async () => {
    const input = [
      config('path', { ...worker, configPatches: [{ op: 'remove', path: '/machine/nothing' }] }),
      config('field', { ...worker, strategicPatch: [] }),
      config('good', worker),
    ].join('\n---\n');
    const { code, stdout, stderr } = await program(['render'], input);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^# TalosConfig good\n/);
    expect(stderr).toMatch(
      /TalosConfig path: configPatches\[0\].*\n.*TalosConfig field.*did you mean strategicPatches/,
    );
  });

  test('names a file that is missing or holds no config', async () => {
    expectRefusal(await program(['render', 'absent.yaml']), /cannot read absent\.yaml/);
    expectRefusal(await program(['render'], 'kind: ConfigMap'), /has no TalosConfig/);
  });
});
