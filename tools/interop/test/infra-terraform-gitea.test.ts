import { expect, test } from '@jest/globals';
import { startGitea } from '@pentad/interop';
import { useSandbox } from '@pentad/sandbox/testing';
import { ConfigMap, Pod, Secret } from '@pentad/shared-runtime';
import { fileOf, provider, Terraform } from './support/terraform.ts';

const { launchPlanner, setUpPlanner } = await import(fileOf('sandbox/planner.ts'));
const { GitRepository } = await import(fileOf('src/flux/sources.ts'));
const { World } = await import(fileOf('test/world.ts'));

const sandbox = await useSandbox({ providers: [provider.name] });
const REPO = '/repos/owner/infra';
const moduleWith = (...names) => names.map((name) => `resource "terraform_data" "${name}" {}\n`).join('');

test('the branch planner follows a pull request on a real Gitea', async () => {
  const { apiUrl, tokens } = await startGitea(sandbox, ['owner', 'writer', 'reader']);
  async function call(user, request, body) {
    const [method, path] = request.split(' ');
    const headers = { authorization: `token ${tokens[user]}`, 'content-type': 'application/json' };
    const response = await fetch(apiUrl + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${request}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }
  async function commit(user, { repo = REPO, from, to, text }) {
    const { sha } = await call(user, `GET ${repo}/contents/main.tf?ref=${from}`);
    const change = { sha, content: btoa(text), branch: from, new_branch: to };
    return (await call(user, `PUT ${repo}/contents/main.tf`, change)).commit.sha;
  }
  await call('owner', 'POST /user/repos', { name: 'infra', private: true, auto_init: true, default_branch: 'main' });
  await call('owner', `POST ${REPO}/contents/main.tf`, { content: btoa(moduleWith('base')) });
  await call('owner', `PUT ${REPO}/collaborators/writer`, { permission: 'write' });
  await call('owner', `PUT ${REPO}/collaborators/reader`, { permission: 'read' });

  const world = await World.create(sandbox);
  const { namespace } = world;
  world.sources.readBranch = async (branch) => {
    const [{ sha }] = await call('owner', `GET ${REPO}/commits?sha=${branch}&limit=1&stat=false`);
    return {
      commit: sha,
      files: { 'main.tf': atob((await call('owner', `GET ${REPO}/contents/main.tf?ref=${sha}`)).content) },
    };
  };
  const { host, origin } = new URL(apiUrl);
  const spec = { interval: '1h', url: `${origin}/owner/infra.git`, ref: { branch: 'main' } };
  await world.client.create(GitRepository, { metadata: { namespace, name: 'app' }, spec });
  await world.create('app', { branchPlanner: { enablePathScope: true } });
  await world.reaches('app', 'TerraformAppliedSucceed');
  await setUpPlanner(sandbox, { namespace, token: tokens.owner, host: { host, type: 'gitea', apiUrl } });
  await launchPlanner(sandbox, namespace, { args: ['--polling-interval=1s'] });
  const stored = async () => {
    const lists = await Promise.all(
      [Terraform, GitRepository, Secret, ConfigMap, Pod].map((kind) => world.client.list(kind, { namespace })),
    );
    return lists.flat().map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  };
  await world.gone(Pod, 'app-tf-runner');
  const before = await stored();
  const comments = async (number) =>
    (await call('owner', `GET ${REPO}/issues/${number}/comments`)).filter(({ user }) => user.login === 'owner');
  const says = (number, text) =>
    world.eventually(async () => {
      const found = await comments(number);
      expect(found).toMatchObject([{ body: expect.stringContaining(text) }]);
      return found[0].id;
    });
  const passes = (sha) =>
    world.eventually(async () =>
      expect((await call('owner', `GET ${REPO}/commits/${sha}/status`)).statuses).toMatchObject([
        { context: `terraform/${namespace}/app`, status: 'success' },
      ]),
    );

  const opened = await commit('writer', { from: 'main', to: 'more', text: moduleWith('base', 'first') });
  await call('writer', `POST ${REPO}/pulls`, { title: 'More', base: 'main', head: 'more' });
  const id = await says(1, 'terraform_data.first will be created');
  await passes(opened);
  await passes(await commit('writer', { from: 'more', text: moduleWith('base', 'second') }));
  expect(await says(1, 'terraform_data.second will be created')).toBe(id);

  const planOf = async () => (await world.get('app-pr-1')).status.plan.pending;
  const plan = await planOf();
  const refused = await call('reader', `POST ${REPO}/issues/1/comments`, { body: '!replan' });
  await world.until(
    'app-pr-1',
    ({ metadata }) => metadata.annotations['infra.contrib.fluxcd.io/handled-comment'] === String(refused.id),
  );
  expect(await planOf()).toBe(plan);
  await call('writer', `POST ${REPO}/issues/1/comments`, { body: '!replan' });
  await world.settled('app-pr-1', ({ status }) => status.plan.pending && status.plan.pending !== plan);

  await call('reader', `POST ${REPO}/forks`, {});
  await world.eventually(() =>
    commit('reader', { repo: '/repos/reader/infra', from: 'main', text: moduleWith('forked') }),
  );
  await call('reader', `POST ${REPO}/pulls`, { title: 'Fork', base: 'main', head: 'reader:main' });
  await says(2, "fork's code");
  expect(await world.client.find(Terraform, world.ref('app-pr-2'))).toBeUndefined();

  await call('writer', `PATCH ${REPO}/pulls/1`, { state: 'closed' });
  await world.eventually(async () => expect(await stored()).toEqual(before));
  expect({ comments: (await comments(1)).length, resources: await world.resources('app') }).toEqual({
    comments: 1,
    resources: ['base'],
  });
});
