import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { asksForReplan, markerOf, ownComment, renderReport } from './comments.ts';
import { copyOf, sourceCopyOf } from './copies.ts';
import { targetOf } from './hosts.ts';
import { outcomeOf, postedBeforeOf } from './outcome.ts';
import { baseBranchOf, matchJob, pathsOf } from './selection.ts';
import { isPlanned, parseSettings } from './settings.ts';

const object = (spec = {}, metadata = {}, status = undefined) => ({
  metadata: { namespace: 'ns', name: 'net', generation: 1, ...metadata },
  spec: { sourceRef: { kind: 'GitRepository', name: 'src' }, ...spec },
  status,
});
const source = (spec, namespace = 'ns') => ({ metadata: { namespace, name: 'src' }, spec });

describe('a copy', () => {
  test('can change nothing, takes no lock, and keeps what it needs to read the state', () => {
    const kept = { engine: 'tofu', cloud: { organization: 'o' }, cliConfigSecretRef: { name: 'login' } };
    const cleared = {
      ...{ approvePlan: 'auto', force: true, destroyResourcesOnDeletion: true, breakTheGlass: true, suspend: true },
      ...{ writeOutputsToSecret: { name: 'out' }, tfstate: { forceUnlock: 'auto', deleteAfterDestroy: true } },
    };
    expect(copyOf(object({ ...kept, ...cleared }), 7, 'reader').spec).toEqual({
      ...kept,
      ...{ planOnly: true, plan: { lock: false }, storeReadablePlan: 'human', serviceAccountName: 'reader' },
      ...{ force: false, destroyResourcesOnDeletion: false, enableInventory: false },
      sourceRef: { kind: 'GitRepository', namespace: 'ns', name: expect.stringMatching(/^src-[0-9a-f]{20}-pr-7$/) },
    });
    expect(copyOf(object(), 7).spec.backendConfig).toEqual({ secretSuffix: 'net', inClusterConfig: true });
  });

  test("has no label of Flux's, and names that the API server takes", () => {
    const labels = { team: 'a', 'kustomize.toolkit.fluxcd.io/name': 'apps', 'app.kubernetes.io/managed-by': 'Helm' };
    const { metadata } = copyOf(object({}, { name: 'n'.repeat(253), labels }), 7);
    expect(metadata).toEqual({
      namespace: 'ns',
      name: expect.stringMatching(/^n{200}-\w{16}$/),
      labels: {
        team: 'a',
        'infra.weave.works/branch-planner': 'true',
        'infra.weave.works/pr-id': '7',
        'infra.weave.works/primary-resource': expect.stringMatching(/^n{46}-\w{16}$/),
      },
    });
  });

  test('has a source of its own, which follows only the branch', () => {
    const shared = source({ url: 'u', ref: { branch: 'main', tag: 'v1', commit: 'abc' } });
    const [one, other] = ['a', 'b'].map((name) =>
      sourceCopyOf({ primary: object({}, { name }), source: shared }, { number: 7, headBranch: 'fix' }, '5s'),
    );
    expect(one.spec).toEqual({ url: 'u', ref: { branch: 'fix' }, interval: '5s' });
    expect(one.metadata.name).not.toBe(other.metadata.name);
  });
});

test.each([
  [{ branch: 'prod' }, 'prod'],
  [{ name: 'refs/heads/a/b', branch: 'prod' }, 'a/b'],
  [{ semver: '1.x' }, 'trunk'],
  [undefined, 'master'],
])('a source with the ref %j takes requests into %s', (ref, branch) => {
  expect(baseBranchOf(source({ ref }), 'trunk')).toBe(branch);
});

test.each([
  ['app/main.tf', true],
  ['app2/main.tf', false],
  ['modules/vpc/main.tf', true],
  ['modules/other/main.tf', false],
  ['env/prod.tfvars', true],
  ['common/a.yaml', true],
  ['common/deep/a.yaml', false],
  ['policies/a/b/c.json', true],
  ['README.md', false],
])('a change of %s counts: %s', (file, expected) => {
  const spec = {
    path: './app/',
    tfVarsFiles: ['env/prod.tfvars'],
    branchPlanner: { paths: ['common/*.yaml', 'policies/**/*.json'] },
  };
  const input = { ...pathsOf(object(spec, {}, { modulePaths: ['modules/vpc'] })), files: [file] };
  expect([matchJob.isSmall(input), matchJob.run(input)]).toEqual([true, expected]);
});

test.each([
  ['long patterns', { branchPlanner: { paths: Array(100).fill('*a'.repeat(500)) } }, 1],
  ['a pattern and many files', { branchPlanner: { paths: ['**a' + '/*'.repeat(100)] } }, 3000],
  ['many folders and files', { tfVarsFiles: Array(900).fill('a') }, 3000],
])('%s are matched in a child process', (_, spec, count) => {
  expect(matchJob.isSmall({ ...pathsOf(object(spec)), files: Array(count).fill('a/b/main.tf') })).toBe(false);
});

describe('the settings', () => {
  test.each([
    [undefined, true],
    [{}, false],
    [{ resources: '\uFEFF- name: net\r\n' }, true],
    [{ resources: '- namespace: ns\n  name: other' }, false],
    [{ resources: '- namespace: other' }, false],
  ])('%j list ns/net: %s', (data, expected) => {
    expect(isPlanned(object(), parseSettings(data, 'ns'))).toBe(expected);
  });

  test.each([
    { resources: '- nmae: net' },
    { resources: '[' },
    { hosts: '- {host: a, type: svn}' },
    { comments: 'all' },
  ])('%j are refused', (data) => expect(() => parseSettings(data, 'ns')).toThrow(new RegExp(Object.keys(data)[0])));

  test('take 1,000 objects, and refuse a list that would be slow to read', () => {
    const listing = (count) => ({ resources: '- namespace: a\n  name: b\n'.repeat(count) });
    expect(parseSettings(listing(1000), 'ns').resources).toHaveLength(1000);
    expect(() => parseSettings(listing(5000), 'ns')).toThrow('the key resources has more than 25000 tokens');
  });

  const settings = parseSettings({ hosts: '- {host: Code.example.com, type: github, secretName: ghe}' }, 'ns');
  test.each([
    ['https://github.com/a/b', 'tenant', 'https://api.github.com branch-planner-token'],
    ['ssh://git@code.example.com:22/a/b', 'tenant', 'https://code.example.com/api/v3 ghe'],
    ['https://code.example.com:444/a/b', 'tenant', 'https://code.example.com/api/v3 ghe'],
    ['https://gitlab.example.com:8443/a/b', 'ns', 'https://gitlab.example.com:8443/api/v4 branch-planner-token'],
  ])('send the token for %s in %s to %s', (url, namespace, expected) => {
    const { apiUrl, secret } = targetOf(source({ url }, namespace), settings);
    expect(`${apiUrl} ${secret.name}`).toBe(expected);
  });

  test.each(['https://gitlab.example.com/a/b', 'https://notbitbucket.org/a/b'])(
    "send no token to a tenant's %s",
    (url) => {
      expect(() => targetOf(source({ url }, 'tenant'), settings)).toThrow('to hosts');
    },
  );
});

test.each([
  ['!replan', true],
  ['Looks odd.\r\n!replan  \r\n', true],
  ['!replan other net', true],
  ['!replan ns/net', true],
  ['!replan other', false],
  ['> !replan', false],
  ['please !replan', false],
  ['```\n!replan\n```', false],
  ['```\ncode\n```\n!replan', true],
  [`${markerOf('cluster', 1)}\n!replan`, false],
])('%j is a command: %s', (body, expected) => {
  expect(asksForReplan({ body }, object())).toBe(expected);
});

describe('a comment', () => {
  const marker = markerOf('cluster', 'ns/net', 7);
  const plan = '  # a.b will be created\n  + resource "a" "b" {\n      ~ size = "large"\n    }';
  const render = (more) =>
    renderReport({
      ...{
        marker,
        primary: object({ path: 'app', workspace: 'prod' }),
        copyName: 'net-pr-7',
        commit: 'abcdef0123456789',
      },
      ...{
        result: { type: 'planned', summary: '1 to add' },
        plan,
        showsValues: true,
        maxLength: 2000,
        folds: true,
        ...more,
      },
    });

  test('is found by its marker and its author', () => {
    const comments = ['someone', 'us'].map((author) => ({ author, body: render() }));
    expect(ownComment(comments, marker, 'us')).toBe(comments[1]);
    expect(ownComment(comments, markerOf('another cluster', 'ns/net', 7), 'us')).toBeUndefined();
  });

  test('says whose plan it is, and shows it as a diff', () => {
    expect(render()).toMatch(
      /`ns\/net`: 1 to add[^]*Path `app`, workspace `prod`, commit abcdef012345\n[^]*```diff\n[^]*^! +size = "large"/m,
    );
  });

  test('as a summary has no value and no error text', () => {
    expect(render({ showsValues: false })).toContain('```diff\n# a.b will be created\n```');
    expect(
      render({ showsValues: false, result: { type: 'failed', summary: 'failed', message: 'large' } }),
    ).not.toContain('large');
  });

  test('fits its limit with its summary, and no plan can close its fence', () => {
    const lines = fc.array(fc.constantFrom('```', '`````', '</details>', 'x'.repeat(300), '@everyone'), {
      minLength: 1,
      maxLength: 40,
      size: 'max',
    });
    const holds = (text) => {
      const body = render({ plan: text.join('\n') });
      const [fence] = /^`+(?=diff)/m.exec(body);
      expect(body.length).toBeLessThanOrEqual(2000);
      expect(body).toContain('1 to add');
      expect(body.split(fence)).toHaveLength(3);
    };
    fc.assert(fc.property(lines, holds), { seed: 20 });
  });
});

describe("a copy's outcome", () => {
  const [head, older] = ['fix@sha1:abcdef', 'fix@sha1:012345'];
  const ready = (status, reason) => ({ conditions: [{ type: 'Ready', status, reason }] });
  const atHead = { observedGeneration: 1, lastAttemptedRevision: head, lastPlannedRevision: head };
  const fetched = { status: { artifact: { revision: head } } };
  test.each([
    ['a failed plan', { ...atHead, ...ready('False', 'TFExecPlanFailed') }, fetched, 'failed'],
    ['an empty plan', { ...atHead, ...ready('True', 'NoDrift') }, fetched, 'planned'],
    [
      "an older commit's plan",
      { ...atHead, ...ready('True', 'NoDrift'), lastAttemptedRevision: older },
      fetched,
      'planning',
    ],
    [
      'a source that is behind',
      { ...atHead, ...ready('True', 'NoDrift') },
      { status: { artifact: { revision: older } } },
      'planning',
    ],
    [
      'a source that is not there yet',
      { observedGeneration: 1, ...ready('False', 'ArtifactFailed') },
      undefined,
      'planning',
    ],
    ['a source that fails', {}, { status: ready('False', 'GitOperationFailed') }, 'failed'],
    ['a refused spec', { observedGeneration: 1, ...ready('False', 'AccessDenied') }, fetched, 'failed'],
  ])('with %s', (_what, status, itsSource, type) => {
    expect(outcomeOf(object({}, {}, status), itsSource, 'abcd').type).toBe(type);
  });

  test('under tofu-controller has been posted, if it was a plan or an error that it noted', () => {
    const annotations = { 'infra.weave.works/error-revision': head };
    expect({
      planned: postedBeforeOf(object({}, {}, { ...atHead, lastPlanAt: 'then' })),
      failed: postedBeforeOf(object({}, { annotations }, atHead)),
      unreported: postedBeforeOf(object({}, {}, atHead)),
    }).toEqual({ planned: `planned ${head}`, failed: `failed ${head}`, unreported: '' });
  });
});
