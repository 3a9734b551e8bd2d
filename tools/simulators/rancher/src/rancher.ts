import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { servingCertificate, type ClusterAdmin, type ServingCertificate } from '@pentad/sandbox';
import {
  createLogger,
  isConditionTrue,
  Manager,
  parseInlineKubeconfig,
  type Controller,
  type KubeObject,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { whenAborted } from '@pentad/shared-runtime/time';
import { controlCertificates } from './certificates.ts';
import { ADMISSION, ManagementCluster, RANCHER_CRDS, Setting } from './kinds.ts';
import { ManifestServer, type ManifestFault } from './manifest-server.ts';
import { AGENT } from './manifest.ts';
import { controlProvisioning, ORIGIN_ANNOTATION } from './provisioning.ts';
import { controlRecords } from './records.ts';
import { Steps, type Step } from './steps.ts';
import { controlTokens, tokensOf } from './tokens.ts';
import { Workload } from './workloads.ts';

const OWNER_LABEL = 'cluster-api.cattle.io/capi-cluster-owner';
const OWNER_NAMESPACE_LABEL = `${OWNER_LABEL}-ns`;

export interface RancherOptions {
  /** Serves only the clusters of this namespace. Settings are still the whole cluster's. */
  namespace?: string;
  /** Puts each token's value in its manifest URL, as older releases do. Read on each use. */
  tokenInUrl?: boolean;
  /** Names each agent's Deployment after its record, so that one cluster can play many. Read on each use. */
  sharedWorkloads?: boolean;
  /** Leaves a removed record's Namespace, whose deletion takes two requests for each kind that the cluster serves. */
  keepsNamespaces?: boolean;
  /** How long each step takes. */
  delayMs?: number;
  /** What it serves, and puts into `cacerts`. By default, from an authority of its own. */
  tls?: ServingCertificate;
}

/** The part of Rancher that registers clusters, running in this process against a real API server. */
export class RancherStandIn implements AsyncDisposable {
  /** The private authority of its certificate, as in the Setting `cacerts`. */
  readonly ca: string;
  readonly #cluster: ClusterAdmin;
  readonly #manager: Manager;
  readonly #server: ManifestServer;
  readonly #records: Controller<ManagementCluster>;
  readonly #steps = new Steps();
  readonly #workloads: Workload[] = [];
  readonly #stopping = new AbortController();
  #running: Promise<void> | undefined;

  /** Installs Rancher's CRDs and Settings in the cluster, and starts serving. */
  static async start(cluster: ClusterAdmin, options: RancherOptions = {}): Promise<RancherStandIn> {
    await cluster.installCrds(RANCHER_CRDS);
    await cluster.apply(ADMISSION);
    const rancher = new RancherStandIn(cluster, options.tls ?? (await servingCertificate()), options);
    await rancher.#server.start();
    await rancher.resetSettings();
    const started = Promise.withResolvers<undefined>();
    rancher.#manager.addTask((signal) => {
      started.resolve(undefined);
      return whenAborted(signal);
    });
    rancher.#running = rancher.#manager.run(rancher.#stopping.signal);
    await Promise.race([started.promise, rancher.#running]);
    return rancher;
  }

  private constructor(cluster: ClusterAdmin, tls: ServingCertificate, options: RancherOptions) {
    const logFile = path.join(cluster.access.directory, 'logs/rancher.log');
    this.ca = tls.ca;
    this.#cluster = cluster;
    this.#steps.delayMs = options.delayMs ?? 0;
    this.#manager = new Manager({
      name: 'rancher',
      userAgent: 'rancher-stand-in',
      cluster: parseInlineKubeconfig(cluster.kubeconfigText()),
      log: createLogger({ destination: { write: (line) => appendFileSync(logFile, line) } }),
    });
    const admit = async (record: string, token: string): Promise<boolean> => {
      await this.#steps.before('download', this.#stopping.signal);
      return (await this.tokensOf(record)).includes(token);
    };
    this.#server = new ManifestServer({
      tls,
      admit,
      agentOf: (record) => (options.sharedWorkloads ? `${AGENT}-${record}` : AGENT),
    });
    const isOurs = ({ metadata: { labels, annotations } }: KubeObject): boolean =>
      !options.namespace || (labels?.[OWNER_NAMESPACE_LABEL] ?? annotations?.[ORIGIN_ANNOTATION]) === options.namespace;
    const context = { steps: this.#steps, options, isOurs };
    this.#records = controlRecords(this.#manager, context, this.#workloads);
    controlTokens(this.#manager, context);
    controlProvisioning(this.#manager, context);
    controlCertificates(this.#manager, context);
  }

  get url(): string {
    return this.#server.url;
  }

  /** The record of each manifest request so far. */
  get downloads(): readonly string[] {
    return this.#server.downloads;
  }

  /** Lets agents that are installed in this cluster dial in. Without it, no record of that cluster gets Ready. */
  async acceptAgentsFrom(cluster: ClusterAdmin): Promise<void> {
    const client = cluster.connect();
    this.#manager.onClose(() => client.close());
    const workload = new Workload(client, this.#manager.log);
    this.#workloads.push(workload);
    await workload.start(this.#stopping.signal, (name) => this.#records.enqueue({ name }));
  }

  /** The records that stand for a Cluster API Cluster, those being deleted included. */
  recordsOf({ namespace = '', name }: ObjectRef): Promise<ManagementCluster[]> {
    const matchLabels = { [OWNER_LABEL]: name, [OWNER_NAMESPACE_LABEL]: namespace };
    return this.#cluster.client.list(ManagementCluster, { labels: { matchLabels } });
  }

  /** The Cluster's record, once it is Ready. */
  async readyRecordOf(cluster: ObjectRef): Promise<ManagementCluster | undefined> {
    return (await this.recordsOf(cluster)).find(({ status }) => isConditionTrue(status?.conditions, 'Ready'));
  }

  /** The secret values of a record's tokens, to search logs for. */
  tokensOf(record: string): Promise<string[]> {
    return tokensOf(this.#cluster.client, record);
  }

  /** Deletes a record, as a user of Rancher would. */
  async remove(record: string): Promise<void> {
    await this.#cluster.client.delete(ManagementCluster, { name: record });
  }

  async setSetting(name: string, value: string): Promise<void> {
    const fallback = name === 'agent-tls-mode' ? 'strict' : '';
    await this.#cluster.client.apply(Setting, { metadata: { name }, value, default: fallback });
  }

  /** As on a new install: strict, with a private authority. */
  async resetSettings(): Promise<void> {
    const settings = { 'server-url': this.url, cacerts: this.ca, 'agent-tls-mode': '', 'system-default-registry': '' };
    await Promise.all(Object.entries(settings).map(([name, value]) => this.setSetting(name, value)));
  }

  /** Keeps a step from happening until the returned function is called. */
  hold(step: Step): () => void {
    return this.#steps.hold(step);
  }

  /** Breaks the next manifest downloads, until the returned function is called. */
  inject(fault: ManifestFault, times = Infinity): () => void {
    return this.#server.inject(fault, times);
  }

  async stop(): Promise<void> {
    this.#stopping.abort(new Error('the stand-in is stopping'));
    this.#server.stop();
    await this.#running;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}
