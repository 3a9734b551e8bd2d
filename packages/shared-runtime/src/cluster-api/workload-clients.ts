import { Secret } from '../api/builtin.ts';
import { keyOf, type ObjectRef } from '../api/object.ts';
import { secretBytes } from '../api/secret-data.ts';
import { decodeText } from '../base/text.ts';
import type { Informer } from '../cache/informer.ts';
import type { Client } from '../client/client.ts';
import type { ClusterConfig } from '../client/credentials.ts';
import { parseInlineKubeconfig } from '../client/kubeconfig.ts';
import { Stalled, Waiting } from '../controller/errors.ts';
import { kubeconfigSecretName } from './names.ts';

/** Clients for workload clusters, each kept until its kubeconfig Secret changes or goes. */
export class WorkloadClients {
  readonly #secrets: Informer;
  readonly #connect: (config: ClusterConfig) => Client;
  readonly #clients = new Map<string, { client: Client; secretVersion: string }>();

  /** `secrets` is a metadata informer that sees the kubeconfig Secrets. */
  constructor(secrets: Informer, connect: (config: ClusterConfig) => Client) {
    this.#secrets = secrets;
    this.#connect = connect;
    secrets.subscribe(({ type, object: { metadata } }) => {
      const held = this.#clients.get(keyOf(metadata));
      if (!held || (type !== 'delete' && metadata.resourceVersion === held.secretVersion)) return;
      this.#clients.delete(keyOf(metadata));
      void held.client.close();
    });
  }

  /** Throws `Waiting` while the Cluster has no kubeconfig Secret, and `Stalled` when that is unusable. */
  async get(cluster: ObjectRef, signal?: AbortSignal): Promise<Client> {
    const ref = { namespace: cluster.namespace, name: kubeconfigSecretName(cluster.name) };
    const key = keyOf(ref);
    const secret = this.#clients.has(key) ? undefined : await this.#secrets.client.with({ signal }).find(Secret, ref);
    const held = this.#clients.get(key);
    if (held) return held.client.with({ signal });
    if (!secret) throw new Waiting('WaitingForKubeconfig', `Waiting for the Secret ${key}`);
    const client = this.#connect(configIn(secret));
    const secretVersion = secret.metadata.resourceVersion;
    const latest = this.#secrets.get(ref)?.metadata.resourceVersion ?? secretVersion;
    // The Secret changed while we read it, and that event has already passed.
    if (BigInt(latest) > BigInt(secretVersion)) return this.get(cluster, signal);
    this.#clients.set(key, { client, secretVersion });
    return client.with({ signal });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#clients.values()].map(({ client }) => client.close()));
    this.#clients.clear();
  }
}

function configIn(secret: Secret): ClusterConfig {
  try {
    const bytes = secretBytes(secret, 'value');
    if (bytes === undefined) throw new Error('it has no key "value"');
    return { ...parseInlineKubeconfig(decodeText(bytes)), untrusted: true };
  } catch (cause) {
    throw new Stalled('KubeconfigInvalid', `Cannot use the Secret ${keyOf(secret.metadata)}`, { cause });
  }
}
