import { randomBytes } from 'node:crypto';
import {
  beside,
  encodeSecretData,
  ownerReference,
  Secret,
  secretText,
  watch,
  type Client,
  type Manager,
} from '@pentad/shared-runtime';
import { ClusterRegistrationToken, ManagementCluster, Setting } from './kinds.ts';
import type { Context } from './steps.ts';

const SECRET_PREFIX = 'crt-token-';

/** The values of a record's tokens. A record that is gone has none. */
export async function tokensOf(client: Client, record: string): Promise<string[]> {
  if (!(await client.find(ManagementCluster, { name: record }))) return [];
  const secrets = await client.list(Secret, { namespace: record });
  return secrets.flatMap(
    (secret) => (secret.metadata.name.startsWith(SECRET_PREFIX) && secretText(secret, 'token')) || [],
  );
}

/** Gives each token a manifest URL and a Secret. */
export function controlTokens(manager: Manager, { steps, options, isOurs }: Context): void {
  const tokens = manager.informer(ClusterRegistrationToken);
  const [settings, records] = [manager.informer(Setting), manager.informer(ManagementCluster)];
  manager.control({
    for: tokens,
    concurrency: 50,
    watches: [watch(settings, () => tokens.list()), watch(records, ({ metadata }) => tokensIn(metadata.name))],
    async reconcile({ object: token, client, signal }) {
      const { namespace, name } = token.metadata;
      const record = records.get({ name: token.spec.clusterName });
      const serverUrl = settings.get({ name: 'server-url' })?.value;
      // Rancher serves only tokens that lie in their record's namespace.
      if (!record || !isOurs(record) || namespace !== record.metadata.name || !serverUrl) return;
      const secretRef = beside(token, SECRET_PREFIX + name);
      const secret = await client.find(Secret, secretRef);
      const value = (secret && secretText(secret, 'token')) ?? randomBytes(27).toString('hex');
      const publish = async (): Promise<void> => {
        const url = (shown: string): string => `${serverUrl}/v3/import/${shown}_${namespace}.yaml`;
        const status = options.tokenInUrl
          ? { manifestUrl: url(value), token: value }
          : { manifestUrl: url('{token}'), tokenSecretName: secretRef.name };
        if (token.status?.manifestUrl === status.manifestUrl) return;
        await steps.before('manifest-url', signal);
        await client.patch(ClusterRegistrationToken, token.metadata, { status });
      };
      if (!options.tokenInUrl) await publish();
      if (!secret) {
        await steps.before('token-secret', signal);
        const metadata = { ...secretRef, ownerReferences: [ownerReference(token)] };
        await client.create(Secret, { metadata, data: encodeSecretData({ token: value }) });
      }
      if (options.tokenInUrl) await publish();
    },
  });
  const tokensIn = tokens.index('namespace', ({ metadata }) => [metadata.namespace ?? '']);
}
