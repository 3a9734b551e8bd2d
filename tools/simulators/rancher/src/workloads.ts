import {
  Cache,
  defineKind,
  Secret,
  secretText,
  type Client,
  type Informer,
  type KubeObject,
  type Logger,
} from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import { pause, systemClock } from '@pentad/shared-runtime/time';
import { AGENT_NAMESPACE } from './manifest.ts';

const Deployment = defineKind({ apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' });
const Job = defineKind({ apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs' });

/** A workload cluster has no kubelet here, so this plays its agent: it is running once its objects exist. */
export class Workload {
  readonly #client: Client;
  readonly #cache: Cache;
  readonly #secrets: Informer<Secret>;
  readonly #deployments: Informer;
  #stopping = AbortSignal.abort();

  constructor(client: Client, log: Logger) {
    this.#client = client;
    this.#cache = new Cache({ client, clock: systemClock, log, namespace: AGENT_NAMESPACE });
    this.#secrets = this.#cache.informer(Secret, { fields: { type: 'Opaque' } });
    this.#deployments = this.#cache.informer(Deployment);
  }

  /** Calls `changed` with each record whose agent may have come or gone. */
  async start(signal: AbortSignal, changed: (record: string) => void): Promise<void> {
    this.#stopping = signal;
    const announce = (secret: Secret): void => changed(secretText(secret, 'namespace') ?? '');
    this.#secrets.subscribe(({ object }) => announce(object));
    this.#deployments.subscribe(() => this.#secrets.list().forEach(announce));
    this.#cache.start(signal);
    await this.#cache.whenSynced(60_000, signal);
  }

  /** The tokens that a running agent would present for the record. */
  presentedTokens(record: string): string[] {
    return this.#credentialsOf(record)
      .filter((secret) => this.#agentsWith(secret).length > 0)
      .map((secret) => secretText(secret, 'token') ?? '');
  }

  /** Starts the cleanup Job, if the record's agent is here. The Job runs once `ready` resolves. */
  async startCleanup(record: string, ready: () => Promise<void>): Promise<void> {
    const credentials = this.#credentialsOf(record);
    if (credentials.length === 0) return;
    const pod = {
      restartPolicy: 'Never',
      containers: [{ name: 'cleanup-agent', image: 'localhost/rancher-agent:stand-in' }],
    };
    const metadata = {
      namespace: 'default',
      name: `cattle-cleanup-${record}`,
      generateName: 'cattle-cleanup-',
      labels: { 'cattle.io/creator': 'norman' },
    };
    const draft = { metadata, spec: { template: { spec: pod } } };
    const runJob = async (): Promise<void> => {
      await ready();
      for (const secret of credentials) {
        for (const agent of this.#agentsWith(secret)) await this.#client.delete(Deployment, agent.metadata);
        await this.#client.delete(Secret, secret.metadata);
      }
      await this.#client.delete(Job, metadata);
    };
    // Even if the reply is lost: the Job may be there all the same.
    await this.#client.create(Job, draft).finally(() => void this.#persist(runJob));
  }

  /** A Job's Pod is started again until it succeeds. */
  async #persist(work: () => Promise<void>): Promise<void> {
    while (!this.#stopping.aborted) {
      try {
        await work();
        return;
      } catch {
        await pause(systemClock, 500, this.#stopping);
      }
    }
  }

  #agentsWith({ metadata }: Secret): KubeObject[] {
    const volumesOf = (agent: KubeObject): unknown[] =>
      (valueAt(agent, ['spec', 'template', 'spec', 'volumes']) ?? []) as unknown[];
    const isMounted = (volume: unknown): boolean => valueAt(volume, ['secret', 'secretName']) === metadata.name;
    return this.#deployments.list().filter((agent) => volumesOf(agent).some(isMounted));
  }

  #credentialsOf(record: string): Secret[] {
    return this.#secrets.list().filter((secret) => secretText(secret, 'namespace') === record);
  }
}
