import {
  loadKubeconfig,
  type Cache,
  type Client,
  type Informer,
  type InformerOptions,
  type Kind,
  type KubeObject,
  type Manager,
} from '@pentad/shared-runtime';

/** The cluster that Rancher runs in: the management cluster, or another. Rancher itself may be missing from it. */
export class Rancher {
  readonly isSeparate: boolean;
  readonly #cache: Cache;

  static async connect(manager: Manager, kubeconfig: string): Promise<Rancher> {
    return kubeconfig
      ? new Rancher(manager.connect(await loadKubeconfig([kubeconfig])), true)
      : new Rancher(manager.cache, false);
  }

  private constructor(cache: Cache, isSeparate: boolean) {
    this.#cache = cache;
    this.isSeparate = isSeparate;
  }

  client(signal: AbortSignal): Client {
    return this.#cache.client.with({ signal });
  }

  /** For one of Rancher's kinds. Finding nothing in it proves nothing: ask the client. */
  informer<T extends KubeObject>(kind: Kind<T>, options?: InformerOptions): Informer<T> {
    return this.#cache.informer(kind, { namespace: '', optional: true, ...options });
  }

  /** For a built-in kind. In the management cluster it is shared with whoever else watches that kind. */
  metadataInformer(kind: Kind): Informer {
    return this.#cache.metadataInformer(kind, { namespace: '', optional: this.isSeparate });
  }
}
