import { startManager, type ServiceContext } from '@pentad/sandbox';
import { isConflict, isDeleting, Pod, type Change, type LabelSelector, type Logger } from '@pentad/shared-runtime';
import { canIsolate, type Image } from './container.ts';
import { serveLogs } from './log-server.ts';
import { throughOutages } from './outage.ts';
import { PodWorker, randomAddress, type Node } from './pod-worker.ts';

export interface KubeletOptions {
  /** The Pods to run. */
  labels: LabelSelector;
  /** By reference. Any other image cannot be pulled. */
  images: Record<string, Image>;
  /** False does without namespaces even where the host allows them. */
  isolate?: boolean;
  /** Registers its Node, so that `kubectl logs` works. */
  servesLogs?: boolean;
}

/** Stands in for the scheduler and the kubelet of one node. */
export class Kubelet {
  /** Every Pod that it has run, oldest first. */
  readonly workers: PodWorker[] = [];
  readonly #node: Node;
  readonly #byUid = new Map<string, PodWorker>();
  readonly #removing = new Set<string>();
  readonly #reserved: string[] = [];

  static async start(context: ServiceContext, options: KubeletOptions): Promise<Kubelet> {
    const { sandbox, namespace, defer } = context;
    const name = namespace === undefined ? 'sandbox' : `sandbox-${namespace}`;
    const isolated = (options.isolate ?? true) && (await canIsolate());
    const stopping = new AbortController();
    const kubelet = new Kubelet({
      name,
      cluster: sandbox,
      images: options.images,
      isolated,
      stopped: stopping.signal,
    });
    defer(() => stopping.abort());
    defer(() => Promise.all(kubelet.workers.map((worker) => worker.kill())));
    const stop = await startManager(sandbox.access, { name: 'kubelet', namespace }, (manager) => {
      manager.informer(Pod, { labels: options.labels }).subscribe((change) => kubelet.#follow(change, manager.log));
    });
    defer(stop);
    if (options.servesLogs) await serveLogs(context, name, kubelet.workers);
    return kubelet;
  }

  private constructor(node: Node) {
    this.#node = node;
  }

  /** Whether containers get namespaces of their own. */
  get isolated(): boolean {
    return this.#node.isolated;
  }

  /** The addresses that the next Pods will get, for a client that needs a route to each beforehand. */
  reserveAddresses(count: number): string[] {
    const addresses = Array.from({ length: count }, randomAddress);
    this.#reserved.push(...addresses);
    return addresses;
  }

  #follow({ type, object: pod }: Change<Pod>, log: Logger): void {
    const { uid, name } = pod.metadata;
    const logFailure = (error: unknown): void => log.warn({ error, name }, 'cannot run a Pod');
    const known = this.#byUid.get(uid);
    if (known && (type === 'delete' || isDeleting(pod))) {
      this.#byUid.delete(uid);
      this.#remove(known, pod).catch(logFailure);
    } else if (!known && type !== 'delete' && pod.spec?.nodeName === this.#node.name && !this.#removing.has(uid)) {
      this.#disown(pod).catch(logFailure);
    } else if (!known && type !== 'delete' && !isDeleting(pod) && !pod.spec?.nodeName) {
      const worker = new PodWorker(pod, this.#node, this.#reserved.shift());
      worker.ended.catch(logFailure);
      this.#byUid.set(uid, worker);
      this.workers.push(worker);
    }
  }

  /** A restore of etcd has brought back a Pod whose containers have gone. */
  async #disown(pod: Pod): Promise<void> {
    const { client } = this.#node.cluster;
    const { metadata, status } = pod;
    if (isDeleting(pod)) await client.delete(Pod, metadata, { uid: metadata.uid, gracePeriodSeconds: 0 });
    else if (status?.phase !== 'Failed') {
      await client.patch(Pod, { ...metadata, subresource: 'status' }, { status: { phase: 'Failed' } });
    }
  }

  async #remove(worker: PodWorker, { metadata }: Pod): Promise<void> {
    this.#removing.add(metadata.uid);
    await worker.stop(metadata.deletionGracePeriodSeconds ?? 0).catch(() => undefined);
    const { cluster, stopped } = this.#node;
    const remove = (): Promise<unknown> =>
      cluster.client.delete(Pod, metadata, { uid: metadata.uid, gracePeriodSeconds: 0 });
    await throughOutages(remove, stopped).catch((error: unknown) => {
      if (!isConflict(error)) throw error;
    });
    this.#removing.delete(metadata.uid);
    await worker.removeVolumes();
  }
}
