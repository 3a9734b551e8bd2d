import { describe, expect, it } from '@jest/globals';
import { inspectMachineConfig, TalosError } from '../../src/talos/index.ts';
import { baseAt, bundle, render } from './configs.ts';
import { documentsOf, patchConfig, validateConfig } from './talosctl.ts';

const base = baseAt('v1.12');
const document = (kind, fields) => `{apiVersion: v1alpha1, kind: ${kind}, ${fields}}`;

describe('JSON patches', () => {
  const operations = [
    { op: 'replace', path: '/machine/install/disk', value: '/dev/vda' },
    { op: 'add', path: '/cluster/network/podSubnets/-', value: 'fd00::/56' },
    { op: 'replace', path: '/cluster/network/podSubnets/-1', value: 'fd01::/56' },
    { op: 'remove', path: '/machine/nodeLabels/node.kubernetes.io~1exclude-from-external-load-balancers' },
  ];

  it('change the main document of several as talosctl changes it alone, and keep the others', async () => {
    const { text, documents } = render(base);
    const [main] = documentsOf(await patchConfig(text.split('\n---\n')[0], [JSON.stringify(operations)]));
    expect(render(base, [], operations).documents).toEqual([main, documents[1]]);
    expect(render(base, [JSON.stringify(operations)]).documents).toEqual([main, documents[1]]);
  });

  it('run before strategic patches', () => {
    expect(render(base, ['machine: {install: {disk: /dev/vdb}}'], operations).main.machine.install.disk).toBe(
      '/dev/vdb',
    );
  });

  it('leave the operations, and what later renders start from, as they were', () => {
    const before = render(base).text;
    const additions = [
      { op: 'add', path: '/machine/env', value: Object.freeze({}) },
      { op: 'add', path: '/machine/env/a', value: 'b' },
      { op: 'add', path: '/cluster/apiServer/auditPolicy/rules/-', value: { level: 'None' } },
    ];
    expect(render(base, [], additions).main.machine.env).toEqual({ a: 'b' });
    expect(render(base).text).toBe(before);
  });

  it('treat __proto__ as a key like any other', () => {
    expect(() => render(base, [], [{ op: 'add', path: '/__proto__/a', value: 'b' }])).toThrow('parent is not set');
    expect(render(base, ['machine: {env: {__proto__: b}}']).text).toContain('__proto__: b');
  });
});

describe('a refusal names the patch and the place, and no value', () => {
  function refusalOf(patches, operations) {
    try {
      return render(base, patches, operations);
    } catch (error) {
      expect(error).toBeInstanceOf(TalosError);
      expect(error.message).not.toContain('hunter2');
      return error.message;
    }
  }

  it.each([
    ['machine: {install: {wipe: hunter2}}', ': machine.install.wipe: must be true or false'],
    ['machine: {files: [{}, {permissions: hunter2}]}', ': machine.files[1].permissions: must be a whole number'],
    ['machine: {ca: {key: hunter2}}', ': machine.ca.key: must be base64'],
    ['machine: {instal: {disk: hunter2}}', ': machine.instal: unknown field; did you mean install?'],
    ['machine: {certSans: [hunter2]}', ': machine.certSans: unknown field; did you mean certSANs?'],
    ['install: {disk: hunter2}', ': install: unknown field; did you mean machine.install?'],
    ['machine:\n  token: "hunter2', ': is not valid YAML at line 2'],
    ['machine:\n  token: *hunter2', ': line 2: an alias names no finished anchor'],
    ['machine:\n  token: {{ hunter2 }}', ': line 2: a key must be text'],
    ['machine: {token: hunter2, token: hunter2}', ': line 1: the key token appears twice'],
    ['hunter2', ': a Talos document must be a mapping'],
    ['{kind: HostnameConfig, hostname: hunter2}', ', HostnameConfig: has a kind but no apiVersion'],
    [document('HostNameConfig', 'hostname: hunter2'), ', HostNameConfig: unknown kind; did you mean HostnameConfig?'],
    ['machine: {}\n---\nmachine: {token: hunter2}', ', document 2: the same document appears twice'],
    ['- {op: test, path: /machine/token, value: hunter2}', '[0]: /machine/token: the value differs'],
  ])('for the patch %j', (patch, message) => {
    expect(refusalOf(['machine: {}', patch], [])).toContain(`strategicPatches[1]${message}`);
  });

  it.each([
    ['add', '/machine/kubelet/extraArgs/a', '/machine/kubelet/extraArgs/a: its parent is not set'],
    ['remove', '/machine/time', '/machine/time: there is nothing to remove'],
    ['add', '/machine/certSANs/3', '/machine/certSANs/3: the list has only 0 items'],
    ['add', '/machine/install/wipe', 'machine.install.wipe: must be true or false'],
    ['add', '/machine/install/dsik', 'machine.install.dsik: unknown field; did you mean disk?'],
    ['move', '/machine/token', '/machine/token: move needs from'],
    ['replace', '', '"": a path must start with /'],
  ])('for the operation %s "%s"', (op, path, message) => {
    const good = { op: 'add', path: '/machine/install/image', value: 'a' };
    expect(refusalOf([], [good, { op, path, value: 'hunter2' }, good])).toContain(`configPatches[1]: ${message}`);
  });
});

describe('what is newer than the provider', () => {
  it('passes with one warning as a field, in its own spelling', () => {
    const { text, warnings } = render(base, ['machine: {quantumLink: {version: 1.10}}', 'machine: {}']);
    expect(text).toContain('version: 1.10');
    expect(warnings).toEqual(['strategicPatches[0]: machine.quantumLink: unknown field, passed on unchecked']);
  });

  it('passes with a warning as a kind, and merges by name', () => {
    const { ofKind, warnings } = render(
      base,
      ['a: [1]', 'a: [2]'].map((fields) => document('QuantumConfig', fields)),
    );
    expect(ofKind('QuantumConfig').a).toEqual([1, 2]);
    expect(warnings).toEqual([expect.stringMatching(/^strategicPatches\[0\].*unknown kind QuantumConfig/)]);
  });
});

describe('patch text', () => {
  const clean = 'machine:\n  env:\n    a: |\n      b\n      c\n  sysctls:\n    a: |\n      b\n      c\n';

  it.each([
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['a byte order mark', `\ufeff${clean}`],
    ['comments', `# top\n${clean.replace('env:', 'env: # why')}# end`],
    ['empty documents', `---\n---\n# nothing\n---\n${clean}---\n...\n`],
    ['an anchor', 'machine:\n  env: &shared {a: "b\\nc\\n"}\n  sysctls: *shared'],
    ['a merge key', 'machine:\n  env: &shared {a: "b\\nc\\n"}\n  sysctls: {<<: *shared}'],
  ])('with %s gives the same config', (_, patch) => {
    expect(render(base, [patch]).text).toBe(render(base, [clean]).text);
  });

  it.each(['', ' \n', '# comment', '---\n', '[]', '{}', document('LinkConfig', 'name: absent, $patch: delete')])(
    '%j changes nothing',
    (patch) => expect(render(base, [patch]).text).toBe(render(base).text),
  );

  const levels = Array.from({ length: 30 }, (_, at) => `l${at + 1}: &l${at + 1} [${Array(9).fill(`*l${at}`).join()}]`);
  const doubling = Array.from({ length: 40 }, (_, at) => ({ op: 'copy', from: '/machine', path: `/machine/x${at}` }));
  const half = (key) => `machine: {env: {${key}: ${'a'.repeat(600_000)}}}`;

  it.each([
    ['an alias bomb', [['l0: &l0 a', ...levels].join('\n')], 'with aliases expanded'],
    ['an alias inside its own anchor', ['a: &a [*a]'], 'no finished anchor'],
    ['a copy bomb', [JSON.stringify(doubling)], 'holds more than'],
    ['deep nesting', ['['.repeat(100_000)], 'nested more than 64'],
    ['an oversized patch', [`# ${'a'.repeat(1024 * 1024)}`], 'strategicPatches[0]: is larger than 1048576 bytes'],
    ['an oversized result', [half('a'), half('b')], 'strategicPatches[1]: the patched config'],
    ['too many documents', ['a: b\n---\n'.repeat(501)], 'more than 500 documents'],
    ['too many values', [`a: [${'1,'.repeat(50_001)}]`], 'more than 50000 values'],
    ['too many values in all', Array(3).fill(`a: [${'1,'.repeat(34_000)}]`), 'more than 100000 values'],
    ['too many deletions', [`machine: {certSANs: [${'{a: b, $patch: delete},'.repeat(2001)}]}`], '2000 deletions'],
    ['too much text in all', Array(3).fill(`# ${'a'.repeat(700_000)}`), 'together are larger than 2 MiB'],
    ['too many operations', [JSON.stringify(Array(2001).fill({ op: 'remove', path: '/a' }))], '2000 operations'],
    ['too many patches', Array(201).fill(''), 'more than 200 patches'],
  ])('is refused for %s', (_, patches, message) => expect(() => render(base, patches)).toThrow(message));
});

describe('the hostname', () => {
  const patch = 'machine: {network: {hostname: patched}}';

  it('is set before patches below 1.12', () => {
    const old = baseAt('v1.11', { hostname: 'node' });
    expect([[], [patch]].map((patches) => render(old, patches).main.machine.network.hostname)).toEqual([
      'node',
      'patched',
    ]);
  });

  it.each(['v1.12', '', 'v1.14'])('is set after patches at version "%s"', (version) => {
    const config = render(baseAt(version, { hostname: 'node' }), [document('HostnameConfig', 'hostname: patched')]);
    expect(config.ofKind('HostnameConfig')).toMatchObject({ auto: 'off', hostname: 'node' });
    expect(config.main.machine.network?.hostname).toBeUndefined();
  });

  it.each([document('HostnameConfig', 'hostname: patched'), patch])(
    'from the patch %s gives a valid config, where that of talosctl is invalid',
    async (text) => {
      expect(render(base, [text]).text).toContain('hostname: patched');
      expect(await validateConfig(render(base, [text]).text)).toContain('is valid');
      await expect(validateConfig(await patchConfig(render(base).text, [text]))).rejects.toThrow(/hostname/);
    },
  );

  it('is refused when it has two sources', () => {
    expect(() => render({ ...base, hostname: 'node' }, [patch])).toThrow('keep one');
  });
});

describe('a supplied config', () => {
  it.each(['v1.11', 'v1.12', 'v1.14'])('of %s loses only its comments, and yields its authorities', (version) => {
    const { text } = render(baseAt(version));
    const facts = { clusterName: 'demo', osAuthority: bundle.certs.os, kubernetesAuthority: bundle.certs.k8s };
    expect(render({ type: 'none', data: `# mine\n${text}` })).toMatchObject({ text, warnings: [], ...facts });
    expect(inspectMachineConfig(`#!talos\n${text}`)).toMatchObject(facts);
  });

  it('of a worker yields no authority', () => {
    const { osAuthority, kubernetesAuthority } = render({
      type: 'none',
      data: render({ ...base, type: 'worker' }).text,
    });
    expect([osAuthority, kubernetesAuthority]).toEqual([undefined, undefined]);
  });

  it('is refused when empty or misspelt', () => {
    expect(() => render({ type: 'none', data: '# nothing' })).toThrow('data: holds no config');
    expect(() => render({ type: 'none', data: 'machin: {}' })).toThrow('did you mean machine?');
  });
});

it('finds virtual IPs on interfaces, VLANs and in documents', () => {
  const { text, virtualIps } = render(base, [
    'machine: {network: {interfaces: [{vip: {ip: 192.0.2.7}, vlans: [{vip: {ip: 192.0.2.8}}]}]}}',
    document('Layer2VIPConfig', 'name: "2001:DB8:0::1", link: eth0'),
  ]);
  expect(virtualIps).toEqual(['192.0.2.7', '192.0.2.8', '2001:db8::1']);
  expect(inspectMachineConfig(text).virtualIps).toEqual(virtualIps);
});

it.each([
  ['v1.12', 'machine: {nodeTaints: {a: NoSchedule}}'],
  ['v1.14', document('KubeNodeConfig', 'taints: {a: NoSchedule}')],
])('warns of taints on a worker, and not on a control plane, at %s', (version, patch) => {
  expect(render(baseAt(version, { type: 'worker' }), [patch]).warnings).toEqual([
    expect.stringContaining('registerWithTaints'),
  ]);
  expect(render(baseAt(version), [patch]).warnings).toEqual([]);
});
