import { describe, expect, test } from '@jest/globals';
import { formatSelector, matchesSelector } from '@pentad/shared-runtime';
import fc from 'fast-check';
import { parseLabelSelector } from './label-selector.ts';
import { readComponents, render } from './render.ts';

const COMPONENTS = `
{apiVersion: v1, kind: Namespace, metadata: {name: old}}
--- # a comment
apiVersion: apps/v1
kind: Deployment
metadata: {name: capx-controller-manager, namespace: old, labels: {tier: main}, creationTimestamp: null}
spec:
  template:
    spec:
      initContainers: [{name: init, image: 'localhost:5000/org/setup:v1'}]
      containers:
        - {name: proxy, image: proxy}
        - name: manager
          image: example.com/org/manager:v1
          args: [--leader-elect, '--feature-gates=B=true,A=true', --v=2]
          env: [{name: KEPT, value: a}, {name: SET, value: a}]
          livenessProbe: {httpGet: {path: /healthz}}
---
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: helper, namespace: old}
spec: {template: {spec: {containers: [{name: first, image: helper}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: binding, namespace: stray}
subjects: [{kind: ServiceAccount, name: a, namespace: old}, {kind: Group, name: b}]
---
{apiVersion: v1, kind: Service, metadata: {name: hooks, namespace: old}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: cert, namespace: old}
spec: {secretName: tls, dnsNames: [hooks.old.svc, hooks.old.svc.old.local]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: config, annotations: {cert-manager.io/inject-ca-from: old/cert}}
webhooks: [{clientConfig: {caBundle: Cg==, service: {name: hooks, namespace: old}}}]
`;
const components = readComponents([COMPONENTS], new Map());
const MAIN = 'capx-controller-manager';

function rendered(spec = {}, settings = {}, objects = components) {
  const provider = {
    apiVersion: 'g/v',
    kind: 'CAPIProvider',
    metadata: { namespace: 'new', name: 'x', uid: 'u' },
    spec: { type: 'addon', ...spec },
  };
  const isNamespaced = ({ kind }) => !/^(Cluster|Mutating)/.test(kind);
  const result = render(objects, { provider, isNamespaced, images: [], rancherCertificates: false, ...settings });
  return Object.fromEntries(result.map((object) => [object.metadata.name, object]));
}
const podOf = (object) => object.spec.template.spec;
const failureOf = (...args) => {
  try {
    return rendered(...args);
  } catch (error) {
    return `${error.reason}: ${error.cause.message}: ${error.cause.cause?.message}`;
  }
};

test('YAML with a byte order mark and CRLF reads as clean YAML does', async () => {
  expect(readComponents([`\uFEFF${COMPONENTS.replaceAll('\n', '\r\n')}`], new Map())).toEqual(components);
  const more = '{apiVersion: v1, kind: Secret, metadata: {name: more}}';
  for (const start of ['\uFEFF', '\uFEFF---\r\n']) {
    expect(readComponents([COMPONENTS, start + more], new Map()).at(-1).metadata.name).toBe('more');
  }
});

describe('an unquoted variable in stringData', () => {
  const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  pass.word: ${P}';
  const read = (value) => readComponents([SECRET], new Map([['P', value]]));

  test.each(['1234', 'true', 'text'])('keeps the value %s', (value) => {
    expect(rendered({}, {}, read(value)).login.data).toEqual({ 'pass.word': btoa(value) });
  });

  test.each(['0123', '1.10', 'no', '12345678901234567890'])('is refused where YAML would change %s', (value) =>
    expect(() => read(value)).toThrow(
      expect.objectContaining({
        cause: expect.objectContaining({ message: expect.stringContaining('pass.word of Secret login') }),
      }),
    ),
  );
});

test('objects and their references move to the namespace, and only namespaced ones get an owner', () => {
  const { old, binding, cert, config, helper } = rendered();
  expect(old).toBeUndefined();
  expect(binding.subjects.map(({ namespace }) => namespace)).toEqual(['new', undefined]);
  expect(binding.metadata).toEqual({
    name: 'binding',
    labels: { 'cluster.x-k8s.io/provider': 'addon-x', 'clusterctl.cluster.x-k8s.io': '' },
  });
  expect(cert.spec.dnsNames).toEqual(['hooks.new.svc', 'hooks.new.svc.old.local']);
  expect(config.metadata.annotations).toEqual({ 'cert-manager.io/inject-ca-from': 'new/cert' });
  expect(config.webhooks[0].clientConfig).toEqual({ service: { name: 'hooks', namespace: 'new' } });
  expect(helper.metadata.ownerReferences).toEqual([{ apiVersion: 'g/v', kind: 'CAPIProvider', name: 'x', uid: 'u' }]);
  expect(failureOf({}, {}, [components[0], ...components])).toContain('one Namespace');
});

test('deployment and manager go to the main Deployment, and additionalDeployments to the others', () => {
  const election = {
    leaderElect: true,
    resourceNamespace: 'n',
    resourceName: 'l',
    leaseDuration: '1m',
    renewDeadline: '0s',
    retryPeriod: '2s',
  };
  const objects = rendered({
    deployment: {
      replicas: 0,
      nodeSelector: { a: 'b' },
      containers: [{ name: 'manager', args: { '--v': '3' }, env: [{ name: 'SET', value: 'b' }] }],
    },
    manager: {
      verbosity: 1,
      featureGates: { B: false, C: true },
      syncPeriod: '1h',
      controller: { groupKindConcurrency: { Machine: 5 } },
      metrics: { insecureDiagnostics: false },
      health: { livenessEndpointName: 'alive' },
      leaderElection: election,
      additionalArgs: { '--last': 'x' },
    },
    additionalDeployments: { helper: { manager: { verbosity: 4 } } },
  });
  expect(objects[MAIN].spec).toMatchObject({ replicas: 0, template: { spec: { nodeSelector: { a: 'b' } } } });
  expect(podOf(objects[MAIN]).containers[1]).toMatchObject({
    args: [
      ...['--leader-elect', '--feature-gates=A=true,B=false,C=true', '--v=3', '--machine-concurrency=5'],
      ...[
        '--leader-elect=true',
        '--leader-election-id=n/l',
        '--leader-elect-lease-duration=60s',
        '--leader-elect-retry-period=2s',
      ],
      ...['--sync-period=3600s', '--last=x'],
    ],
    env: [{ value: 'a' }, { value: 'b' }],
    livenessProbe: { httpGet: { path: '/alive' } },
  });
  expect(podOf(objects.helper)).toEqual({ containers: [{ name: 'first', image: 'helper', args: ['--v=4'] }] });
  expect(failureOf({ manager: { verbosity: 1, additionalArgs: { '--v': '9' } } })).toMatch(
    /Customization.*already set/,
  );
  expect(failureOf({ manager: { syncPeriod: '5min' } })).toContain('manager.syncPeriod');
});

describe('patches', () => {
  test('a merge patch needs no apiVersion, matches by kind and name, and replaces lists', () => {
    const objects = rendered({
      manifestPatches: [
        '{kind: Deployment, metadata: {name: helper}, spec: {template: {spec: {containers: [{name: only}]}}}}',
      ],
    });
    expect([podOf(objects.helper).containers, podOf(objects[MAIN]).containers.length]).toEqual([[{ name: 'only' }], 2]);
  });

  test('a merge patch for another API version or namespace changes nothing, and is reported', () => {
    const unmatched = [];
    const manifestPatches = [
      '{apiVersion: serving.example.com/v1, kind: Service, spec: {other: true}}',
      '{kind: Service, metadata: {name: hooks, namespace: away}, spec: {other: true}}',
      '{apiVersion: v1, kind: Service, metadata: {name: hooks, namespace: new}, spec: {mine: true}}',
    ];
    const { hooks } = rendered({ manifestPatches }, { onUnmatchedPatch: (field) => unmatched.push(field) });
    expect([hooks.apiVersion, hooks.spec]).toEqual(['v1', { mine: true }]);
    expect(unmatched).toEqual(['spec.manifestPatches[0]', 'spec.manifestPatches[1]']);
  });

  test.each(['3', '-1', 'name', '0/name/x'])('a JSON Patch cannot add at /containers/%s', (place) => {
    const adding = (at) => {
      const patch = `[{op: add, path: /spec/template/spec/containers/${at}, value: {name: added}}]`;
      return { patches: [{ patch, target: { name: MAIN } }] };
    };
    expect(podOf(rendered(adding(2))[MAIN]).containers[2]).toEqual({ name: 'added' });
    expect(failureOf(adding(place))).toContain('there is no such path');
  });

  test('a target matches on all that it names, and no target matches everything', () => {
    const objects = rendered({
      patches: [
        {
          patch: '[{op: add, path: /spec/replicas, value: 7}]',
          target: { group: 'apps', version: 'v1', namespace: 'new', labelSelector: 'tier in (main, other)' },
        },
        { patch: 'metadata: {labels: null, annotations: {all: "yes"}}' },
      ],
    });
    expect([objects[MAIN].spec.replicas, objects.helper.spec.replicas]).toEqual([7, undefined]);
    for (const { metadata } of Object.values(objects)) {
      expect(metadata).toMatchObject({
        annotations: { all: 'yes' },
        labels: { 'cluster.x-k8s.io/provider': 'addon-x' },
      });
    }
  });

  test.each([
    [
      '[{op: test, path: /kind, value: secret}]',
      'spec.patches[0], on Deployment capx-controller-manager: test /kind: the value differs',
    ],
    ['[{op: add, path: nowhere, value: 1}]', 'must start with a slash'],
    ['metadata: {namespace: away}', 'namespace cannot be changed'],
    ['{apiVersion: apps/v1, kind: Deployment, metadata: {name: helper}}', 'set a target'],
    ['just text', 'neither a list'],
    ['metadata: null', 'the result is not valid'],
    [
      JSON.stringify(Array.from({ length: 40 }, (_, n) => ({ op: 'copy', from: '/spec', path: `/spec/${n}` }))),
      '3 MiB',
    ],
  ])('a bad one is refused (%#)', (patch, text) => expect(failureOf({ patches: [{ patch }] })).toContain(text));

  test('a selector reads back as it was written', () => {
    const word = fc.constantFrom('a', 'b', 'example.com/c');
    const value = fc.constantFrom('x', 'y-1', 'in');
    const requirement = fc.record({
      key: word,
      operator: fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist'),
      values: fc.array(value, { minLength: 1 }),
    });
    fc.assert(
      fc.property(fc.array(requirement, { maxLength: 3 }), fc.dictionary(word, value), (matchExpressions, labels) => {
        const parsed = parseLabelSelector(formatSelector({ matchExpressions }), 'it');
        expect(matchesSelector(parsed, labels)).toBe(matchesSelector({ matchExpressions }, labels));
      }),
      { seed: 1 },
    );
  });
});

test('the most specific image entry wins each field, for init containers and imageUrl too', () => {
  const images = [
    { name: 'addon-x/setup', tag: 'v3' },
    { name: 'addon-x', repository: 'mirror/mine/' },
    { name: 'all', repository: 'mirror/all', tag: 'v2' },
    { name: 'addon-y', repository: 'wrong' },
  ];
  const pod = podOf(
    rendered({ deployment: { containers: [{ name: 'proxy', imageUrl: 'a/b/custom:v0' }] } }, { images })[MAIN],
  );
  expect([...pod.initContainers, ...pod.containers].map(({ image }) => image)).toEqual([
    'mirror/mine/setup:v3',
    'mirror/mine/custom:v2',
    'mirror/mine/manager:v2',
  ]);
  expect(
    failureOf({ deployment: { containers: [{ name: 'proxy', imageUrl: 'not an image' }] } }, { images }),
  ).toContain('ImageOverrideError');
});

test("without cert-manager the Service asks Rancher for the Certificate's Secret", () => {
  const { cert, hooks, config } = rendered({}, { rancherCertificates: true });
  expect([cert, hooks.metadata.annotations, config.metadata.annotations]).toEqual([
    undefined,
    { 'need-a-cert.cattle.io/secret-name': 'tls' },
    {},
  ]);
  const uncertified = components.filter(({ kind }) => kind !== 'Certificate');
  expect(failureOf({}, { rancherCertificates: true }, uncertified)).toContain('needs the Certificate cert');
});
