import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { CLUSTER_API } from '@pentad/interop';
import { scratchFolder, writeFiles } from '@pentad/release';
import { run } from '@pentad/sandbox';
import { formatYamlDocuments, parseYamlDocuments } from '@pentad/shared-runtime/data';
import { providerDirectory } from '@pentad/toolchain/providers';
import fc from 'fast-check';

// By path at run time: a tool that imported a provider would tie their releases together.
const load = (file) => import(path.join(providerDirectory('turtles-rancher'), 'src/render', file));
const [{ readComponents }, { mark, retarget }] = await Promise.all(['render.ts', 'retarget.ts'].map(load));

const TARGET = 'elsewhere';
const METADATA = formatYamlDocuments([
  {
    apiVersion: 'clusterctl.cluster.x-k8s.io/v1alpha3',
    kind: 'Metadata',
    releaseSeries: [{ major: 1, minor: 0, contract: 'v1beta2' }],
  },
]);
const VARIABLES = { PATHS: 'a/b.c/a-b', WORDS: 'Wörd ab', EMPTY: '', SHORT: 'a' };

/** What `clusterctl generate provider` makes of the components, from a local repository. */
async function theirs(components, variables) {
  await using home = await scratchFolder();
  const file = 'addon-x/v1.0.0/components.yaml';
  const providers = [{ name: 'x', type: 'AddonProvider', url: path.join(home.path, file) }];
  await writeFiles(home.path, {
    [file]: components,
    'addon-x/v1.0.0/metadata.yaml': METADATA,
    // Variables go in the file, since clusterctl takes an empty one in the environment for unset.
    '.config/cluster-api/clusterctl.yaml': formatYamlDocuments([{ providers, ...variables }]),
  });
  const env = { HOME: home.path, CLUSTERCTL_DISABLE_VERSIONCHECK: 'true', GOPROXY: 'off' };
  const args = ['generate', 'provider', '--addon=x:v1.0.0', `--target-namespace=${TARGET}`];
  const { code, stdout, stderr } = await run(CLUSTER_API.clusterctl, args, { env });
  if (code !== 0) throw new Error(stderr);
  return comparable(parseYamlDocuments(stdout, 'the output').filter(({ kind }) => kind !== 'Namespace'));
}

async function ours(components, variables) {
  const objects = readComponents([components], new Map(Object.entries(variables)));
  const isNamespaced = ({ kind }) => !/^(Cluster|CustomResourceDefinition|Mutating|Validating)/.test(kind);
  return comparable(mark(retarget(objects, { namespace: TARGET, isNamespaced }), 'addon-x', {}));
}

/** Leaves out the differences that the provider's README lists, and the empty fields that Go's types add. */
function comparable(objects) {
  const normal = objects.map(({ status, metadata: { ownerReferences, creationTimestamp, ...metadata }, ...object }) => {
    void [status, ownerReferences, creationTimestamp];
    const labels = { ...metadata.labels, 'auth.cattle.io/cluster-indexed': undefined };
    return [`${object.kind} ${metadata.name}`, { ...object, metadata: { ...metadata, labels } }];
  });
  const isAdded = (key, value) => ['strategy', 'resources'].includes(key) && JSON.stringify(value) === '{}';
  return JSON.parse(
    JSON.stringify(Object.fromEntries(normal), (key, value) => (isAdded(key, value) ? undefined : value)),
  );
}

const NAMESPACE = '{apiVersion: v1, kind: Namespace, metadata: {name: old}}\n---\n';
const holding = (lines) =>
  `${NAMESPACE}apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n${lines.map((line, n) => `  k${n}: |-\n    <${line}>\n`).join('')}`;

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 4 });
const set = fc.constantFrom(...Object.keys(VARIABLES));
// clusterctl counts and trims bytes, and so can cut a character in two.
const ascii = fc.constantFrom('PATHS', 'SHORT', 'EMPTY');
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));
const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    joined('${', fc.constantFrom('', ' '), set, fc.constantFrom('', ' '), '}'),
    joined('${#', set, '}'),
    joined('${', set, fc.constantFrom('^', '^^', ',', ',,'), '}'),
    joined('${', ascii, ':', fc.constantFrom('0', '2', '30', 'x', '1:3', '0:0', '4:99', ' 1'), '}'),
    joined('${', ascii, fc.constantFrom('#', '##', '%', '%%'), textOf('a', 'b', '*', '?', '/', '.', '-'), '}'),
    joined('${', ascii, fc.constantFrom('#', '##'), textOf('[a-c]', '[^a]', '*', '\\*'), '}'),
    joined(
      '${',
      set,
      fc.constantFrom('/', '//', '/#', '/%'),
      textOf('a', 'b', '\\/', '.', '*'),
      '/',
      fc.oneof(fc.constant(''), textOf('x', '/', '\\\\', '\\/', '&')),
      '}',
    ),
    joined(
      '${',
      fc.oneof(set, fc.constant('UNSET')),
      fc.constantFrom(':=', ':-', '=', ':?', ':+'),
      tie('fallback'),
      '}',
    ),
  ),
  fallback: fc
    .array(fc.oneof(textOf('d', '"', ' ', ':', '/', '{', '\\', '$d', '$$d'), tie('expression')), {
      minLength: 1,
      maxLength: 3,
    })
    .map((parts) => parts.join('')),
}));
const line = fc.array(fc.oneof(expression, textOf('$$', '$V', '$(V)', '{', '}', 'x', '\\', '\\\\', '\\/', '$${V}')), {
  maxLength: 3,
});

test("core's components come out as clusterctl makes them", async () => {
  const components = await readFile(CLUSTER_API.components, 'utf8');
  const variables = { CLUSTER_TOPOLOGY: 'true', CAPI_DIAGNOSTICS_ADDRESS: ':9000' };
  const expected = await theirs(components, variables);
  expect(Object.keys(expected).length).toBeGreaterThan(20);
  expect(await ours(components, variables)).toEqual(expected);
});

test.each([1, 2, 3])('generated expressions give what they give in clusterctl (seed %i)', async (seed) => {
  const lines = fc.sample(line, { seed, numRuns: 1000 }).map((parts) => parts.join(''));
  const labelled = (objects) => lines.map((text, n) => `${text} => ${objects['ConfigMap c'].data[`k${n}`]}`);
  const [mine, expected] = [
    labelled(await ours(holding(lines), VARIABLES)),
    labelled(await theirs(holding(lines), VARIABLES)),
  ];
  const differences = mine.flatMap((result, n) =>
    result === expected[n] ? [] : { ours: result, theirs: expected[n] },
  );
  expect(differences.slice(0, 10)).toEqual([]);
});

test.each(['${SHORT-d}', '${}', '${a.b}', '${SHORT', '${SHORT/a}', '${SHORT#}', '${SHORT:}'])(
  'both refuse %s',
  async (text) => {
    await expect(theirs(holding([text]), VARIABLES)).rejects.toThrow();
    await expect(ours(holding([text]), VARIABLES)).rejects.toThrow();
  },
);

test('both miss the same variables', async () => {
  const components = holding(['${Z} ${B:=} ${A^} ${#C} ${D:1} ${E:=${NESTED}} ${LATER:=x} ${LATER} ${Z:=x} ${EMPTY}']);
  await expect(theirs(components, VARIABLES)).rejects.toThrow('[A, B, C, Z]');
  await expect(ours(components, VARIABLES)).rejects.toHaveProperty(
    'cause.message',
    expect.stringMatching(/: A, B, C, Z\./),
  );
});

test('generated bundles are retargeted as clusterctl does it', async () => {
  const namespace = fc.constantFrom('old', 'other', 'kube-system');
  const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
  const of = (apiVersion, kinds, metadata, fields) =>
    fc.record({
      apiVersion: fc.constant(apiVersion),
      kind: fc.constantFrom(...kinds),
      metadata: fc.record(metadata),
      ...fields,
    });
  const subjects = fc.array(
    fc.record({
      kind: fc.constantFrom('ServiceAccount', 'Group'),
      name: fc.constant('s'),
      namespace: optional(namespace),
    }),
    { minLength: 1, maxLength: 3 },
  );
  const roleRef = fc.constant({ apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'r' });
  const clientConfig = fc.oneof(
    fc.record({ service: fc.record({ name: fc.constant('s'), namespace }) }),
    fc.constant({ url: 'https://s.old.svc' }),
  );
  const webhooks = fc.array(
    fc.record({
      name: fc.constant('w'),
      admissionReviewVersions: fc.constant(['v1']),
      sideEffects: fc.constant('None'),
      clientConfig,
    }),
    { minLength: 1, maxLength: 2 },
  );
  const annotations = optional(fc.record({ 'cert-manager.io/inject-ca-from': joined(namespace, '/cert') }));
  const dnsNames = fc.array(joined('s.', namespace, '.svc', fc.constantFrom('', '.old.local')), {
    minLength: 1,
    maxLength: 3,
  });
  const object = fc.oneof(
    of('v1', ['Service', 'ServiceAccount'], { namespace: optional(namespace) }),
    of('rbac.authorization.k8s.io/v1', ['RoleBinding'], { namespace }, { subjects, roleRef }),
    of('rbac.authorization.k8s.io/v1', ['ClusterRoleBinding'], {}, { subjects, roleRef }),
    of(
      'admissionregistration.k8s.io/v1',
      ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
      { annotations },
      { webhooks },
    ),
    of('cert-manager.io/v1', ['Certificate'], { namespace }, { spec: fc.record({ dnsNames }) }),
  );
  const objects = fc
    .sample(object, { seed: 1, numRuns: 300 })
    .map((each, n) => ({ ...each, metadata: { ...each.metadata, name: `o${n}` } }));
  const components = NAMESPACE + formatYamlDocuments(JSON.parse(JSON.stringify(objects)));
  expect(await ours(components, {})).toEqual(await theirs(components, {}));
});
