import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Secret, secretText } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { createAuthority, privateKeyPem } from '@pentad/shared-runtime/pki';
import { AzureCluster, AzureClusterIdentity, AzureMachine } from '../src/api/resources.ts';
import {
  cluster,
  containing,
  useWorlds,
  identity as identityOf,
  machine,
  ANNOTATION,
  object,
  tenantOf,
} from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const cloudFile = path.join(sandbox.directory(), 'cloud.json');
const createWorld = await useWorlds(sandbox, { env: () => ({ AZURE_ENVIRONMENT_FILEPATH: cloudFile }) });
const [world, stalled] = await Promise.all([createWorld(), createWorld({ operationMs: 600_000 })]);
/** Azure has accepted its first writes. In `stalled` they never end, which spares the rest of the build. */
const signedIn = (name) => stalled.condition(AzureCluster, name, { reason: 'Creating' });
const { login, url } = world.azure.all;
const endpoints = { resourceManagerEndpoint: `${url}/`, activeDirectoryEndpoint: `${url}/` };
const names = {
  name: 'OwnCloud',
  tokenAudience: 'https://management.example',
  resourceManagerVMDNSSuffix: 'cloudapp.example',
};
await writeFile(cloudFile, JSON.stringify({ ...endpoints, ...names }));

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
    authentication_endpoint: url,
  }),
);

test.concurrent.each([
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
  await stalled.apply(
    object(AzureClusterIdentity, name, { tenantID: 'tenant', clientID: name, allowedNamespaces: {}, ...spec }),
    cluster({ azureEnvironment, identityRef: { kind: 'AzureClusterIdentity', name } }, name),
  );
  await signedIn(name);
  expect(login.tokens.filter(({ clientId }) => clientId === name)).toMatchObject([
    { proof, scope: expect.stringContaining(audience) },
  ]);
});

test.concurrent(
  'a missing Secret, a wrong key and a wrong password are reported, no password is shown, and a corrected Secret is picked up',
  async () => {
    const world = await createWorld();
    const identity = (password) => identityOf({ clientID: 'picky' }, password);
    login.secrets.set('picky', 'the-right-one');
    await world.delete(Secret, 'password');
    await world.apply(identity()[1], cluster());
    const reports = (words) => world.condition(AzureCluster, 'demo', { message: expect.stringContaining(words) });
    await reports('password does not exist: create it');
    await world.apply({ ...identity()[0], stringData: { pasword: 'the-password' } });
    await reports('needs the password under the key clientSecret');
    await world.apply(identity());
    const { status } = await world.condition(AzureCluster, 'demo', {
      message: expect.stringMatching(/Cannot sign in .* as the client picky \(check the .*invalid_client/),
    });
    expect(JSON.stringify(status) + world.controller.output).not.toContain('the-password');
    await world.apply(identity('the-right-one'));
    await world.ready();
  },
);

test.concurrent.each([
  [
    'nowhere',
    { location: 'westeurop' },
    'The location cannot be changed, so if it is wrong, create the AzureCluster again',
  ],
  ['unbilled', { subscriptionID: undefined }, 'create it again with one, or set AZURE_SUBSCRIPTION_ID'],
])('the cluster %s is told how to fix a field that cannot change, and can be deleted', async (name, spec, words) => {
  const identityRef = { kind: 'AzureClusterIdentity', name };
  const login = { type: 'WorkloadIdentity', tenantID: 'tenant', clientID: name, allowedNamespaces: {} };
  await world.apply(object(AzureClusterIdentity, name, login), cluster({ ...spec, identityRef }, name));
  await world.condition(AzureCluster, name, { message: expect.stringContaining(words) });
  await world.remove(Cluster, name);
});

test.concurrent('an identity that a cluster no longer names loses its finalizer', async () => {
  const spec = { type: 'WorkloadIdentity', tenantID: 'tenant', clientID: 'any', allowedNamespaces: {} };
  const held = (name) =>
    stalled.get(AzureClusterIdentity, name).then(({ metadata }) => metadata.finalizers?.length ?? 0);
  await stalled.apply(
    ['first', 'second'].map((name) => object(AzureClusterIdentity, name, spec)),
    cluster({ identityRef: { kind: 'AzureClusterIdentity', name: 'first' } }, 'moving'),
  );
  await signedIn('moving');
  expect(await held('first')).toBe(1);
  await stalled.patch(AzureCluster, 'moving', { spec: { identityRef: { name: 'second' } } });
  await sandbox.eventually(async () =>
    expect({ first: await held('first'), second: await held('second') }).toEqual({ first: 0, second: 1 }),
  );
});

test.concurrent('a revoked token is replaced by one that answers the challenge', async () => {
  const world = await createWorld();
  await world.apply(identityOf({ clientID: 'revoked' }), cluster());
  await world.ready();
  login.revoke('revoked');
  await world.apply(machine('worker'));
  await world.ready(AzureMachine, 'worker');
  expect(login.tokens.findLast(({ clientId }) => clientId === 'revoked').claims).toContain('nbf');
});

test.concurrent("a cluster in the cloud of the controller's file gets that cloud's tokens and names", async () => {
  const world = await createWorld();
  await world.apply(identityOf({ clientID: 'own-cloud' }), cluster({ azureEnvironment: 'OwnCloud' }));
  expect((await world.ready()).spec.controlPlaneEndpoint.host).toMatch(/\.westeurope\.cloudapp\.example$/);
  expect(login.tokens.find(({ clientId }) => clientId === 'own-cloud').scope).toContain(
    'https://management.example/.default',
  );
});

test.concurrent('a PKCS #12 certificate in a Secret signs in, and its expiry is a metric', async () => {
  const world = await createWorld();
  const bundle = execFileSync('openssl', ['pkcs12', '-export', '-in', certPath, '-passout', 'pass:open']);
  const data = { certificate: bundle.toString('base64'), password: btoa('open') };
  const spec = {
    type: 'ServicePrincipalCertificate',
    tenantID: 'tenant',
    clientID: 'bundle',
    clientSecret: { name: 'bundle' },
    allowedNamespaces: {},
  };
  await world.apply(
    { ...object(Secret, 'bundle'), data },
    object(AzureClusterIdentity, 'bundle', spec),
    cluster({ identityRef: { kind: 'AzureClusterIdentity', name: 'bundle' } }),
  );
  await world.ready();
  const expiry = await world.controller.metric('pentad_certificate_expiry_seconds', { namespace: world.namespace });
  expect(expiry).toBe(Math.floor(validity.notAfter.getTime() / 1000));
});

test.concurrent("a shared identity's password reaches another namespace only once its Secret says so", async () => {
  const [owner, tenant] = await Promise.all([createWorld(), createWorld()]);
  const identityRef = { kind: 'AzureClusterIdentity', name: 'identity', namespace: owner.namespace };
  await tenant.apply(cluster({ identityRef }), machine('worker'));
  await tenant.warning('PasswordNotShared', `${ANNOTATION}-share-with`);
  await expect(tenant.get(Secret, 'worker-azure-json')).rejects.toThrow('not found');

  const shown = async () =>
    JSON.parse(secretText(await tenant.get(Secret, 'worker-azure-json'), 'azure.json')).aadClientSecret;
  await owner.annotate(Secret, 'password', { [`${ANNOTATION}-share-with`]: `other, ${tenant.namespace}` });
  await sandbox.eventually(async () => expect(await shown()).toBe('the-password'));

  const failures = () =>
    tenant.controller.logs.filter((line) => JSON.stringify(line).includes(`to the namespace ${tenant.namespace}`))
      .length;
  const before = failures();
  await owner.patch(Secret, 'password', { metadata: { annotations: null }, stringData: { clientSecret: 'rotated' } });
  await sandbox.eventually(() => failures() > before);
  expect(await shown()).toBe('the-password');
});

test.concurrent("a tenant can write an identity only for a credential that is the tenant's", async () => {
  const [tenant, other] = await Promise.all([createWorld(), createWorld()]);
  const { namespace } = tenant;
  const client = await tenantOf(sandbox, tenant);
  const [, { spec: own }] = identityOf();
  const foreign = { clientSecret: { name: 'password', namespace: other.namespace } };
  const create = (name, spec, as = client) =>
    as.create(AzureClusterIdentity, { metadata: { namespace, name }, spec: { ...own, ...spec } });

  await sandbox.eventually(() => create('own', {}));
  await expect(create('foreign', foreign)).rejects.toThrow(`${other.namespace}/password, which you may not read`);
  await expect(client.patch(AzureClusterIdentity, { namespace, name: 'own' }, { spec: foreign })).rejects.toThrow(
    'may not read',
  );
  for (const spec of [
    { type: 'WorkloadIdentity' },
    { type: 'UserAssignedMSI' },
    { type: 'ServicePrincipalCertificate', certPath },
  ]) {
    await expect(create('borrowed', spec)).rejects.toMatchObject({ message: containing('use-controller-identity') });
  }
  const { metadata } = await create('given', foreign, sandbox.client);
  await client.patch(AzureClusterIdentity, metadata, { metadata: { labels: { still: 'writable' } } });
});
