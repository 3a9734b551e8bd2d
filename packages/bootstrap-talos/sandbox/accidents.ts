import type { AccidentPlan, Site } from '@pentad/accidents';
import { createHeld } from '@pentad/sandbox';
import { Secret, secretText } from '@pentad/shared-runtime';
import { Cluster, CONTROL_PLANE_LABEL, Machine } from '@pentad/shared-runtime/cluster-api';
import { sha256 } from '@pentad/shared-runtime/data';
import { ANNOTATIONS, SECRET_SUFFIXES } from '../src/api/names.ts';
import { TalosConfig } from '../src/api/resources.ts';
import { parseClientConfig } from '../src/talos/index.ts';
import { createCluster, createMachine } from './fleet.ts';

const CLUSTER = 'prod';

/** What a TalosConfig owns are the cluster's keys and its machine's config, which running nodes depend on. */
export const accidents: AccidentPlan = {
  kinds: [TalosConfig, Machine, Cluster],
  stops: ['BundleLost'],
  remade: ({ metadata }) => metadata.name.endsWith(SECRET_SUFFIXES.clientConfig),
  subjects: [
    {
      kind: TalosConfig,
      protectable: false,
      async create({ sandbox: { client }, namespace, name }) {
        await createCluster(client, { namespace, name: CLUSTER });
        await createMachine(client, { namespace, name }, { clusterName: CLUSTER, generateType: 'controlplane' });
      },
      async copy({ sandbox: { client }, namespace, name }, copy) {
        await client.create(TalosConfig, copy as TalosConfig);
        const configRef = { apiGroup: TalosConfig.group, kind: TalosConfig.kind, name };
        await createHeld(client, Machine, {
          metadata: { namespace, name, labels: { [CONTROL_PLANE_LABEL]: '' } },
          spec: { clusterName: CLUSTER, version: 'v1.34.3', bootstrap: { configRef } },
        });
      },
      remove: (site) => site.sandbox.client.delete(site.name === CLUSTER ? Cluster : Machine, site),
      change: ({ sandbox, namespace }) =>
        sandbox.client.patch(
          Cluster,
          { namespace, name: CLUSTER },
          { metadata: { annotations: { [ANNOTATIONS.clientEndpoints]: '192.0.2.99' } } },
        ),
      outside: secretsOf,
      refersTo: () => [],
    },
  ],
};

async function secretsOf({ sandbox, namespace }: Site): Promise<string[]> {
  const secrets = await sandbox.client.list(Secret, { namespace });
  return secrets.map((secret) => {
    // Any certificate from the cluster's CA is as good as another.
    const client = parseClientConfig(secretText(secret, 'talosconfig') ?? '');
    const content = client ? [client.credentials.ca, client.endpoints] : secret.data;
    return `${secret.metadata.name} ${sha256(JSON.stringify(content))}`;
  });
}
