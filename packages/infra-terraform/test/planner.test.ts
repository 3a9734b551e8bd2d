import { expect, jest, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { ConfigMap } from '@pentad/shared-runtime';
import { GitHost } from '@pentad/simulator-git-hosts';
import { launchPlanner, setUpPlanner } from '../sandbox/planner.ts';
import { REQUESTED_AT } from '../src/api/names.ts';
import { Terraform } from '../src/api/resources.ts';
import { GitRepository } from '../src/flux/sources.ts';
import { copyOf } from '../src/planner/copies.ts';
import { condition, ECHO, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const adding = (name) => ({ 'main.tf': `${ECHO}resource "terraform_data" "${name}" { input = [var.word, "plain"] }` });

/** An applied object `app` on a repository of this host. */
async function start(type, spec = {}, files = { 'main.tf': ECHO }) {
  const world = await World.create(sandbox, { local: true });
  const { namespace } = world;
  const host = await GitHost.start(type, { defer: (stop) => sandbox.defer(stop) });
  const { repository, apiUrl, token } = host;
  world.sources.readBranch = (branch) => repository.branches.get(branch);
  repository.push('main', files);
  await setUpPlanner(sandbox, { namespace, token, host: { host: 'git.invalid', type, apiUrl } });
  const source = { interval: '1h', url: 'https://git.invalid/org/infra.git', ref: { branch: 'main' } };
  await world.client.create(GitRepository, { metadata: { namespace, name: 'app' }, spec: source });
  await world.putSecret('word', { word: 'Secret-1234' });
  await world.create('app', { varsFrom: [{ kind: 'Secret', name: 'word' }], ...spec });
  await world.reaches('app', 'TerraformAppliedSucceed');
  const own = (number) =>
    repository.comments.filter(({ request, user }) => request === number && user.name === 'planner');
  return {
    world,
    host,
    repository,
    own,
    says: (number, text) =>
      world.eventually(() => expect(own(number)).toMatchObject([{ body: expect.stringContaining(text) }])),
    names: async () => (await world.client.list(Terraform, { namespace })).map(({ metadata }) => metadata.name),
    /** Lets the planner look at the host twice more. */
    async polls() {
      const listings = () =>
        host.requests.filter((request) => /state=open/i.test(request) && !request.includes('&page=')).length;
      const before = listings();
      await world.eventually(() => listings() >= before + 3);
    },
  };
}

test.concurrent('on GitHub, a request has one comment and a status from its opening to its close', async () => {
  const { world, host, repository, own, says, names, polls } = await start('github');
  const planner = await launchPlanner(sandbox, world.namespace, { leaderElect: true });
  await world.takeLock('app');
  const commit = repository.push('a', adding('first'));
  const request = repository.open('a');
  repository.open('main', { isFork: true });
  repository.open('a', { base: 'release' });
  await says(1, 'terraform_data.first will be created');
  await says(2, "fork's code");
  expect(own(1)[0].body).toMatch(/1 to add, 0 to change, 0 to destroy[^]*"\*\*\*",[^]*"plain"/);
  const status = { commit, name: `terraform/${world.namespace}/app`, state: 'success' };
  await world.eventually(() => expect(repository.statuses.at(-1)).toEqual(status));
  expect(await names()).toEqual(['app', 'app-pr-1']);

  const planOf = async () => (await world.get('app-pr-1')).status.plan.pending;
  const first = await planOf();
  await polls();
  const writes = () => host.requests.filter((each) => !each.startsWith('GET'));
  const before = writes();
  repository.comment(1, 'reader', '!replan');
  repository.comment(1, 'writer', '> !replan');
  await polls();
  expect({ plan: await planOf(), writes: writes() }).toEqual({ plan: first, writes: before });
  const command = repository.comment(1, 'writer', '!replan');
  await world.settled('app-pr-1', ({ status }) => status.plan.pending && status.plan.pending !== first);
  await world.eventually(() => expect(command.reactions).toEqual(['eyes']));

  repository.push('a', { 'main.tf': `${ECHO}output "bad" { value = var.none }` });
  await says(1, 'The plan failed: TFExecPlanFailed');
  await world.eventually(() => expect(repository.statuses.at(-1).state).toBe('failure'));
  // A plan that fails leaves the command newer than the last plan.
  const again = repository.comment(1, 'writer', '!replan');
  await world.eventually(() => expect(again.reactions).toEqual(['eyes']));
  const requestOf = async () => (await world.get('app-pr-1')).metadata.annotations[REQUESTED_AT];
  const requested = await requestOf();
  await polls();
  expect(await requestOf()).toBe(requested);

  request.isOpen = false;
  await world.eventually(async () => expect(await world.client.list(GitRepository, world)).toHaveLength(1));
  await world.gone(ConfigMap, 'tfplan-default-app-pr-1');
  expect({
    names: await names(),
    resources: await world.resources('app'),
    comments: repository.comments.length,
  }).toEqual({
    names: ['app'],
    resources: ['word'],
    comments: 6,
  });
  expect(planner.output + world.controller.output).not.toContain(host.token);
  await planner.kill();
});

test.concurrent(
  'on GitLab, a planner that is killed at each kind of call, or loses its reply, comments once',
  async () => {
    const { world, host, repository, own, says, polls } = await start('gitlab');
    const seen = new Set();
    let planner = launchPlanner(sandbox, world.namespace);
    host.intercept = async (request) => {
      if (seen.has(request)) return undefined;
      seen.add(request);
      await (await planner).kill();
      planner = launchPlanner(sandbox, world.namespace);
      return 'lost';
    };
    repository.push('a', adding('first'));
    repository.open('a');
    await world.sandbox.eventually(() => repository.statuses.at(-1)?.state === 'success', { timeoutMs: 200_000 });
    expect([...seen].filter((request) => request.startsWith('POST'))).toHaveLength(2);
    expect(own(1)).toHaveLength(1);

    host.intercept = (request) => (/^POST.*notes$/.test(request) ? 'lost' : undefined);
    repository.comments.length = 0;
    await says(1, 'terraform_data.first');
    await polls();
    expect(own(1)).toHaveLength(1);
    await (await planner).kill();
  },
);

test.concurrent('on Bitbucket, a failing host, a bad token and bad settings delete nothing, and say so', async () => {
  const files = (child) => ({
    'app/main.tf': 'variable "word" {}\nmodule "child" { source = "../child" }',
    'child/main.tf': child,
  });
  // A pattern this long is matched in a child process.
  const spec = { path: 'app', branchPlanner: { enablePathScope: true, paths: ['x'.repeat(1024)] } };
  const { world, host, repository, own, says, names, polls } = await start('bitbucket', spec, files(ECHO));
  await world.until('app', ({ status }) => status.modulePaths);
  const planner = await launchPlanner(sandbox, world.namespace);
  repository.isPublic = true;
  repository.push('a', files(adding('first')['main.tf']));
  await world.create('app-pr-2', { suspend: true, sourceRef: { kind: 'Bucket', name: 'none' } });
  for (const file of ['app2/main.tf', 'app/main.tf', 'child/main.tf'])
    repository.open('a', { changes: [[file, 'moved.tf']] });
  await says(3, 'module.child.terraform_data.first will be created');
  expect({ unrelated: own(1), hasValues: own(3)[0].body.includes('plain') }).toEqual({
    unrelated: [],
    hasValues: false,
  });
  await world.event('app', 'PlannerNameTaken');
  const all = ['app', 'app-pr-2', 'app-pr-3'];

  host.intercept = (request) => (request.includes('page=2') ? 'failing' : undefined);
  await world.event('app', 'GitHostFailed');
  await polls();
  expect(await names()).toEqual(all);
  expect(
    await planner.metric('controller_runtime_reconcile_errors_total', { controller: 'branch-planner' }),
  ).toBeGreaterThan(0);
  host.intercept = () => undefined;

  host.token = 'rotated';
  await world.eventually(async () =>
    (await world.events('app')).some(({ message }) => message.includes('Check the token')),
  );
  await world.putSecret('branch-planner-token', { token: 'rotated' });
  await polls();

  const list = (resources) => world.client.patch(ConfigMap, world.ref('branch-planner'), { data: { resources } });
  await list('[');
  await world.event('app-pr-3', 'InvalidPlannerSettings');
  expect(await names()).toEqual(all);
  await list('- name: other');
  await world.gone(Terraform, 'app-pr-3');
  await world.eventually(async () => expect(await world.client.list(GitRepository, world)).toHaveLength(1));
  await planner.kill();
});

test.concurrent(
  "tofu-controller's copies are adopted in silence, but for a placeholder, and go with their object",
  async () => {
    const { world, repository, own, says, polls } = await start('github');
    repository.push('a', adding('first'));
    for (const number of [1, 2]) {
      repository.open('a');
      repository.comment(number, 'writer', '!replan').createdAt = '2020-01-01T00:00:00Z';
      const { id } = repository.comment(
        number,
        'planner',
        number === 1 ? 'tf-controller plan output:' : 'Planning in progress...',
      );
      const { metadata, spec } = copyOf(await world.get('app'), number);
      const annotations = number === 2 ? { 'infra.weave.works/comment-id': String(id) } : {};
      await world.client.create(Terraform, {
        metadata: { ...metadata, annotations },
        spec: { ...spec, plan: undefined },
      });
      await world.client.create(GitRepository, {
        metadata: { namespace: world.namespace, name: spec.sourceRef.name, labels: metadata.labels },
        spec: { interval: '30s', url: 'https://git.invalid/org/infra.git', ref: { branch: 'a' } },
      });
      // One at a time, since such copies take the lock of the state that they share.
      await world.reaches(`app-pr-${number}`, 'TerraformPlannedWithChanges');
    }
    const before = await world.get('app-pr-1');
    const planner = await launchPlanner(sandbox, world.namespace);
    await says(2, 'terraform_data.first');
    const after = await world.settled('app-pr-1', ({ spec }) => spec.plan?.lock === false);
    await polls();
    expect({
      uid: after.metadata.uid,
      plan: after.status.plan.pending,
      comments: own(1).map(({ body }) => body),
    }).toEqual({
      uid: before.metadata.uid,
      plan: before.status.plan.pending,
      comments: ['tf-controller plan output:'],
    });
    await world.remove('app');
    for (const number of [1, 2]) await world.gone(Terraform, `app-pr-${number}`);
    await planner.kill();
  },
);

test.concurrent('plans that keep all of their workers busy delay no apply', async () => {
  const world = await World.create(sandbox, { local: true, args: ['--concurrent=1', '--concurrent-plans=1'] });
  const { url, received } = await world.serve(() => new Promise(() => undefined));
  await world.publish('slow', 'locals {}');
  const spec = {
    planOnly: true,
    sourceRef: { kind: 'GitRepository', name: 'slow' },
    backendConfig: { customConfiguration: `backend "http" { address = "${url}" }` },
  };
  await world.create('one', spec);
  await world.eventually(() => received.length === 1);
  await world.create('two', spec);
  await world.converge('urgent', ECHO);
  expect({ plans: received.length, waiting: condition(await world.get('two')) }).toEqual({
    plans: 1,
    waiting: undefined,
  });
});
