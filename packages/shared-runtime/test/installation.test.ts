import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { readInstallation } from '../src/diff/installation.ts';

const sandbox = await useSandbox();
const RBAC = 'rbac.authorization.k8s.io';

test("diff takes no settings from a Deployment that only has the controller's name", async () => {
  const [tenant, chosen, usual] = (await Promise.all([1, 2, 3].map(() => sandbox.namespace()))).sort();
  const name = `manager-${usual}`;
  const provider = { install: { namespace: usual, deployment: name, serviceAccount: name } };
  const deployIn = (namespace) => {
    const labels = { app: name };
    const containers = [{ name: 'manager', image: 'localhost/none', env: [{ name: 'ADDRESS', value: namespace }] }];
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
    return sandbox.apply([{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace, name }, spec }]);
  };
  const address = async () => (await readInstallation(sandbox.client, provider, ['ADDRESS'])).env.ADDRESS;

  await Promise.all([tenant, chosen].map(deployIn));
  expect(await address()).toBeUndefined();
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name };
  const subjects = [{ kind: 'ServiceAccount', namespace: chosen, name }];
  await sandbox.apply([
    { apiVersion: `${RBAC}/v1`, kind: 'ClusterRoleBinding', metadata: { name }, roleRef, subjects },
  ]);
  expect(await address()).toBe(chosen);
  await deployIn(usual);
  expect(await address()).toBe(usual);
});
