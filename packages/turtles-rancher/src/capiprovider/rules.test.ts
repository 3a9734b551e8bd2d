import { expect, test } from '@jest/globals';
import { decodeSecretData } from '@pentad/shared-runtime';
import { writeValues } from './config-secret.ts';
import { mapCredential } from './credentials.ts';
import { checkVersion } from './checks.ts';
import { inertFields, repairConditions } from './status.ts';
import { declaredVariables } from './variables.ts';
import { checkUpgrade, followPin } from './versions.ts';

const providerOf = (name, spec, status) => ({
  metadata: { name, uid: name },
  spec: { type: 'addon', ...spec },
  status,
});

test('features win over variables, and one that is left out is off', () => {
  const spec = { variables: { CLUSTER_TOPOLOGY: 'x', MINE: 'y' }, features: { machinePool: true } };
  expect(declaredVariables(providerOf('azure', spec))).toEqual({
    CLUSTER_TOPOLOGY: 'false',
    EXP_CLUSTER_RESOURCE_SET: 'false',
    EXP_MACHINE_POOL: 'true',
    EXP_AKS_RESOURCE_HEALTH: 'true',
    MINE: 'y',
  });
});

test.each([
  [
    'aws',
    'amazonec2',
    { accessKey: 'A', secretKey: 'S', defaultRegion: 'R' },
    {
      AWS_REGION: 'R',
      AWS_B64ENCODED_CREDENTIALS: btoa('[default]\naws_access_key_id = A\naws_secret_access_key = S\nregion = R'),
    },
  ],
  [
    'azure',
    'azure',
    { subscriptionId: 'a', clientId: 'b', clientSecret: 'c', tenantId: 'd' },
    { AZURE_CLIENT_SECRET: 'c', AZURE_TENANT_ID_B64: btoa('d') },
  ],
  ['vsphere', 'vmwarevsphere', { username: 'u', password: 'p' }, { VSPHERE_USERNAME: 'u', VSPHERE_PASSWORD: 'p' }],
  ['gcp', 'google', { authEncodedJson: '{}' }, { GCP_B64ENCODED_CREDENTIALS: btoa('{}') }],
  [
    'digitalocean',
    'digitalocean',
    { accessToken: 't' },
    { DIGITALOCEAN_ACCESS_TOKEN: 't', DO_B64ENCODED_CREDENTIALS: btoa('t') },
  ],
])('a cloud credential for %s is mapped', (name, prefix, values, variables) => {
  const data = Object.fromEntries(
    Object.entries(values).map(([key, value]) => [`${prefix}credentialConfig-${key}`, value]),
  );
  expect(mapCredential(name, data)).toMatchObject({ variables, missing: [] });
});

test('two providers that share a Secret and disagree settle, and each takes back only its own keys', () => {
  const secret = { metadata: {} };
  const [a, b] = [providerOf('a'), providerOf('b')];
  const states = [b, a, b, a].map((provider) => {
    writeValues(secret, provider, { SHARED: provider.metadata.name, [provider.metadata.name]: 'own' });
    return structuredClone(secret);
  });
  expect(states.slice(2)).toEqual([states[1], states[1]]);
  writeValues(secret, b, {});
  expect(decodeSecretData(secret)).toEqual({ SHARED: 'a', a: 'own' });
});

test.each([
  [undefined, false, undefined, 'UpdateAvailable'],
  [undefined, true, 'v1.2.0', 'VersionUpdated'],
  ['v1.2.0', true, 'v1.2.0', 'LatestVersionSet'],
  ['v1.10.0', true, 'v1.10.0', 'LatestVersionSet'],
])(
  'under a pin of v1.2.0, %s with automatic updates %s becomes %s',
  (version, enableAutomaticUpdate, expected, reason) => {
    expect(followPin({ version, enableAutomaticUpdate }, 'v1.2.0')).toMatchObject({
      version: expected,
      report: { reason },
    });
  },
);

test('an AWS credential that lacks a key gives no profile', () => {
  expect(
    mapCredential('aws', { 'amazonec2credentialConfig-accessKey': 'id' }).variables.AWS_B64ENCODED_CREDENTIALS,
  ).toBe('');
});

test('a lower patch is allowed, and core moves at most three minor versions', () => {
  const moving = (installedVersion, version) =>
    providerOf('cluster-api', { type: 'core', version }, { installedVersion });
  expect(() => checkVersion(moving('v1.2.5', 'v1.2.0-rc.1'))).not.toThrow();
  expect(() => checkUpgrade(moving('v1.10.0', 'v1.13.9'), 'v1beta2', [])).not.toThrow();
  expect(() => checkUpgrade(moving('v1.10.0', 'v1.14.0'), 'v1beta2', [])).toThrow('go to v1.13 first');
});

test('conditions of early releases get what the schema now requires', () => {
  const status = { conditions: [{ type: 'ProviderInstalled', status: 'True' }] };
  repairConditions(status);
  expect(status.conditions).toEqual([
    { type: 'ProviderInstalled', status: 'True', reason: 'ProviderInstalled', message: '' },
  ]);
});

test('overrides that reach no Deployment are named', () => {
  const main = 'capx-controller-manager';
  const spec = { deployment: {}, manager: {}, additionalDeployments: { [main]: {}, helper: {} } };
  const inertAmong = (...names) =>
    inertFields(
      providerOf('x', spec),
      names.map((name) => ({ metadata: { name } })),
    );
  expect(inertAmong(main, 'helper')).toEqual([`spec.additionalDeployments.${main}`]);
  expect(inertAmong('other', 'helper')).toEqual([
    'spec.deployment',
    'spec.manager',
    `spec.additionalDeployments.${main}`,
  ]);
});
