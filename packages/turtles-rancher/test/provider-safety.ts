import { expect, test } from '@jest/globals';
import { ConfigMap, decodeSecretData, Namespace, Secret } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { ClusterctlConfig } from '../src/api/clusterctl-config.ts';
import { ClusterRole } from '../src/render/kinds.ts';
import { AwsIdentity } from '../src/translation/aws-identity.ts';
import { AUTO_IMPORT, C } from './import-world.ts';
import { deploymentOf, ProviderWorld, RBAC, roleOf } from './provider-world.ts';

/** They share another file's cluster, which has a core and a running controller. */
export function testSafety({ world }) {
  const { sandbox, client } = world;

  test.concurrent(
    'a tenant with every right in one namespace can neither install a provider nor pick Fleet bundles',
    async () => {
      const namespace = await sandbox.namespace({ core: false });
      const metadata = { namespace, name: 'tenant' };
      const grant = (kind, name, rule) =>
        sandbox.apply([
          { apiVersion: `${RBAC}/v1`, kind, metadata: { namespace, name }, rules: [rule] },
          {
            apiVersion: `${RBAC}/v1`,
            kind: `${kind}Binding`,
            metadata: { namespace, name },
            roleRef: { apiGroup: RBAC, kind, name },
            subjects: [{ kind: 'ServiceAccount', ...metadata }],
          },
        ]);
      await sandbox.apply([{ apiVersion: 'v1', kind: 'ServiceAccount', metadata }]);
      await grant('Role', 'all', { apiGroups: ['*'], resources: ['*'], verbs: ['*'] });
      const tenant = sandbox.connect({ token: await sandbox.serviceAccountToken(metadata) });
      sandbox.defer(() => tenant.close());
      // Blocked, since there is no Rancher here.
      const cluster = (name, labels, annotations) =>
        tenant.create(Cluster, {
          metadata: { namespace, name, labels, annotations: { imported: 'true', ...annotations } },
        });
      await sandbox.eventually(() => cluster('plain', { [AUTO_IMPORT]: 'true' }));

      await expect(tenant.create(CAPIProvider, { metadata, spec: { type: 'addon' } })).rejects.toThrow(
        'only a cluster administrator',
      );
      const config = { metadata: { namespace, name: 'clusterctl-config' }, spec: {} };
      await expect(tenant.create(ClusterctlConfig, config)).rejects.toThrow('only a cluster administrator');
      const edge = { [`${C}fleet-workspace`]: 'edge' };
      await expect(cluster('elsewhere', {}, edge)).rejects.toThrow(
        'fleetaddcluster on fleetworkspaces.management.cattle.io/edge',
      );
      const relabel = tenant.patch(Cluster, { namespace, name: 'plain' }, { metadata: { labels: { env: 'prod' } } });
      await expect(relabel).rejects.toThrow('fleet-default');
      await cluster('unimported', { env: 'prod' });
      const importAll = await tenant.get(Namespace, { name: namespace });
      importAll.metadata.labels[AUTO_IMPORT] = 'true';
      for (const subresource of [undefined, 'status', 'finalize']) {
        await expect(tenant.update(Namespace, importAll, { subresource })).rejects.toThrow('fleetaddcluster');
      }

      const rule = { apiGroups: ['management.cattle.io'], resources: ['fleetworkspaces'], verbs: ['fleetaddcluster'] };
      await grant('ClusterRole', 'edge', { ...rule, resourceNames: ['edge'] });
      await sandbox.eventually(() => cluster('allowed', { [AUTO_IMPORT]: 'true', env: 'prod' }, edge));
    },
  );

  test.concurrent('a rotated AWS credential reaches its identity, and deleting it leaves nothing behind', async () => {
    const aws = Object.assign(new ProviderWorld(), world, { namespace: 'capa-system' });
    await client.create(Namespace, { metadata: { name: aws.namespace } });
    await aws.release('aws', 'v1.0.0', { objects: [roleOf('aws')] });
    await aws.provider('aws', { type: 'infrastructure' });
    const source = (name) => ({ namespace: 'cattle-global-data', name });
    const credential = (name, key) =>
      client.apply(Secret, {
        metadata: { ...source(name), annotations: { 'provisioning.cattle.io/driver': 'aws' } },
        stringData: { 'amazonec2credentialConfig-accessKey': 'id', 'amazonec2credentialConfig-secretKey': key },
      });
    const reaches = (key) =>
      sandbox.eventually(async () =>
        expect(await aws.secret('cc-2')).toEqual({ AccessKeyID: 'id', SecretAccessKey: key }),
      );
    await client.create(Secret, { metadata: aws.ref('cc-3'), stringData: { mine: 'kept' } });
    await credential('cc-3', 'unused');
    const { metadata } = await credential('cc-2', 'first');
    await reaches('first');
    expect(await sandbox.eventually(() => client.get(AwsIdentity, { name: 'cc-2' }))).toMatchObject({
      metadata: { annotations: { [`${C}source-id`]: metadata.uid } },
      spec: { secretRef: 'cc-2', allowedNamespaces: { list: ['fleet-default'] } },
    });
    await credential('cc-2', 'second');
    await reaches('second');

    for (const name of ['cc-2', 'cc-3']) await client.delete(Secret, source(name));
    await sandbox.eventually(async () => expect(await client.find(Secret, source('cc-2'))).toBeUndefined());
    for (const name of ['cc-2', 'cc-3']) expect(await client.find(AwsIdentity, { name })).toBeUndefined();
    expect(await client.find(Secret, aws.ref('cc-2'))).toBeUndefined();
    expect(decodeSecretData(await client.get(Secret, aws.ref('cc-3')))).toEqual({ mine: 'kept' });
  });

  test.concurrent("an object of someone else's is not overwritten, until a person says so", async () => {
    await client.create(ClusterRole, roleOf('handmade', ['list']));
    await world.release('greedy', 'v1.0.0', { objects: [roleOf('handmade')] });
    const { metadata } = await world.provider('greedy');
    await world.refused('greedy', 'Ready', 'OwnedElsewhere', 'ClusterRole handmade was not made by this provider');
    await client.patch(CAPIProvider, world.ref('greedy'), {
      metadata: { annotations: { 'pentad/adopt': metadata.uid } },
    });
    await world.installed('greedy');
    await world.remove('greedy');
  });

  test.concurrent(
    'a misplaced field, and the metadata of `kubectl get -o yaml`, install as with the original',
    async () => {
      const metadata = { name: 'saved', resourceVersion: '1', uid: '0e7e3a5c-0000-4000-8000-000000000000' };
      const manifests = formatYamlDocuments([{ apiVersion: 'v1', kind: 'ConfigMap', metadata }]);
      await client.create(ConfigMap, { metadata: world.ref('exported'), data: { manifests } });
      await world.release('sloppy', 'v1.0.0', {
        objects: [deploymentOf('sloppy', { securityContext: { fsGroup: 1000 } })],
      });
      await world.provider('sloppy', { additionalManifests: { name: 'exported' } });
      await world.installed('sloppy');
      expect((await world.event('sloppy', 'UnknownFieldDropped')).message).toContain('securityContext.fsGroup');
      expect(await client.find(ConfigMap, world.ref('saved'))).toBeDefined();
      await world.remove('sloppy');
    },
  );

  test.concurrent('components past a limit get a condition that names it', async () => {
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'vast' }, data: { a: '${BIG}'.repeat(7) } };
    await client.create(Secret, { metadata: world.ref('vast'), stringData: { BIG: 'x'.repeat(2 ** 19) } });
    await world.release('vast', 'v1.0.0', { objects: [object] });
    await world.provider('vast');
    await world.condition('vast', 'Ready', { status: 'False', message: expect.stringContaining('limit of 3 MiB') });
    await world.remove('vast');
  });
}
