import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { createAuthority, privateKeyPem } from '@pentad/shared-runtime';
import { AzureCluster, AzureClusterIdentity } from '../src/api/resources.ts';
import { cluster, createWorld, identity, object } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const world = await createWorld(sandbox);
const { login } = world.azure;

const validity = { notBefore: new Date(), notAfter: new Date(Date.now() + 86_400_000) };
const { certificate, key } = await createAuthority({
  algorithm: 'rsa2048',
  subject: { commonName: 'client' },
  ...validity,
});
const pem = certificate + privateKeyPem(key);
const [certPath, file] = ['client.pem', 'credentials.json'].map((name) => path.join(sandbox.directory(), name));
await writeFile(certPath, pem);
await writeFile(
  file,
  JSON.stringify({
    tenant_id: 'tenant',
    client_id: 'file',
    client_secret: btoa(pem),
    authentication_endpoint: world.azure.url,
  }),
);

test.each([
  ['workload', { type: 'WorkloadIdentity' }, 'AzureChinaCloud', 'assertion', 'https://management.chinacloudapi.cn'],
  [
    'certificate',
    { type: 'ServicePrincipalCertificate', certPath },
    'AzureUSGovernmentCloud',
    'assertion',
    'https://management.usgovcloudapi.net',
  ],
  ['managed', { type: 'UserAssignedMSI' }, 'AzurePublicCloud', 'metadata', 'https://management.azure.com'],
  [
    'file',
    { type: 'UserAssignedIdentityCredential', userAssignedIdentityCredentialsPath: file },
    'AzurePublicCloud',
    'assertion',
    'https://management.azure.com',
  ],
])('a %s identity signs in for its own cloud', async (name, spec, azureEnvironment, proof, audience) => {
  await world.apply(
    object(AzureClusterIdentity, name, { tenantID: 'tenant', clientID: name, allowedNamespaces: {}, ...spec }),
    cluster({ azureEnvironment, identityRef: { kind: 'AzureClusterIdentity', name } }, name),
  );
  await world.ready(AzureCluster, name);
  expect(login.tokens.filter(({ clientId }) => clientId === name)).toMatchObject([
    { proof, scope: expect.stringContaining(audience) },
  ]);
});

test('a wrong password is reported without being shown, and a corrected Secret is picked up', async () => {
  login.secrets.set('client', 'the-right-one');
  await world.apply(cluster());
  const { status } = await world.condition(AzureCluster, 'demo', {
    message: expect.stringContaining('invalid_client'),
  });
  expect(JSON.stringify(status) + world.controller.output).not.toContain('the-password');
  await world.apply(identity({}, 'the-right-one'));
  await world.ready();
});

test('an identity that a cluster no longer names loses its finalizer', async () => {
  const spec = { type: 'WorkloadIdentity', tenantID: 'tenant', clientID: 'any', allowedNamespaces: {} };
  const held = (name) => world.get(AzureClusterIdentity, name).then(({ metadata }) => metadata.finalizers?.length ?? 0);
  await world.apply(
    ['first', 'second'].map((name) => object(AzureClusterIdentity, name, spec)),
    cluster({ identityRef: { kind: 'AzureClusterIdentity', name: 'first' } }, 'moving'),
  );
  await world.ready(AzureCluster, 'moving');
  expect(await held('first')).toBe(1);
  await world.patch(AzureCluster, 'moving', { spec: { identityRef: { name: 'second' } } });
  await sandbox.eventually(async () => expect([await held('first'), await held('second')]).toEqual([0, 1]));
});
