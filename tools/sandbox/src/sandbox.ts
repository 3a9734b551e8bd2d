import path from 'node:path';
import type { CrdManifest } from '@pentad/shared-runtime';
import { eventually, type EventuallyOptions } from '@pentad/shared-runtime/testing';
import type { ClusterAccess } from './cluster/access.ts';
import { ClusterAdmin } from './cluster/cluster.ts';
import { ControllerProcess, type LaunchOptions } from './providers/controller-process.ts';
import type { InstalledProvider, Services } from './providers/installed.ts';
import { FaultProxy, type ProxyOptions } from './proxy/fault-proxy.ts';

/** What a sandbox should hold. */
export interface Contents {
  /** Built and installed. Each is a folder of `packages/`, or the absolute path of one laid out like it. */
  providers?: string[];
  crds?: CrdManifest[];
}

export interface ServiceContext {
  sandbox: Sandbox;
  /** Set when a test starts services for its own namespace. Whatever watches the cluster should keep to it. */
  namespace?: string;
  /** Has something stopped when the sandbox, or the test, ends. */
  defer: (stop: () => unknown) => void;
}

/** A control plane with providers installed, and all that was started on it from this process. */
export class Sandbox extends ClusterAdmin implements AsyncDisposable {
  readonly #providers = new Map<string, InstalledProvider>();
  readonly #controllers = new Set<ControllerProcess>();
  readonly #stops: (() => unknown)[] = [];

  constructor(access: ClusterAccess, providers: readonly InstalledProvider[] = []) {
    super(access);
    for (const provider of providers) this.register(provider);
    this.defer(() => this.client.close());
  }

  provider(name: string): InstalledProvider {
    const provider = this.#providers.get(name);
    if (!provider) throw new Error(`${name} is not installed in this sandbox: list it in "providers"`);
    return provider;
  }

  /** The path of one of a provider's built files. */
  bundle(name: string, entry = 'main'): string {
    return path.join(this.provider(name).dist, `${entry}.mjs`);
  }

  /** Runs a provider's bundle, and waits until it is ready. */
  async launch(name: string, options: LaunchOptions = {}): Promise<ControllerProcess> {
    const controller = await ControllerProcess.spawn(this, this.provider(name), options);
    this.#controllers.add(controller);
    this.defer(async () => {
      await controller.kill();
      this.#controllers.delete(controller);
    });
    if (options.wait !== false) await controller.ready();
    return controller;
  }

  /** Starts a provider's simulators in this process. Pass the result to `launch` as `services`. */
  async startServices<Started extends Services>(
    setup: { start?: (context: ServiceContext) => Promise<Started> },
    { namespace }: { namespace?: string } = {},
  ): Promise<Started> {
    if (!setup.start) throw new Error('this setup has no services to start');
    return setup.start({ sandbox: this, namespace, defer: (stop) => this.defer(stop) });
  }

  async proxy(options?: ProxyOptions): Promise<FaultProxy> {
    const proxy = await FaultProxy.start(this.access, options);
    this.defer(() => proxy.close());
    return proxy;
  }

  /** `eventually`, with the controllers' last log lines in its failure. */
  eventually<T>(check: () => T | Promise<T>, options?: EventuallyOptions): Promise<Exclude<T, false>> {
    const explain = (): string =>
      [...this.#controllers]
        .slice(-4)
        .map((each) => `${each.name} (${each.running ? 'running' : 'ended'}) last wrote:\n${each.tail(12)}`)
        .join('\n');
    return eventually(check, { explain, ...options });
  }

  /** Has something stopped with the sandbox, or with the current test. The last one in goes first. */
  defer(stop: () => unknown): void {
    this.#stops.push(stop);
  }

  /** Returns a function that stops all that is started from now on. */
  checkpoint(): () => Promise<void> {
    const depth = this.#stops.length;
    return () => this.#unwind(depth);
  }

  stop(): Promise<void> {
    return this.#unwind(0);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  protected register(provider: InstalledProvider): void {
    this.#providers.set(provider.name, provider);
  }

  async #unwind(depth: number): Promise<void> {
    const errors = [];
    while (this.#stops.length > depth) {
      try {
        await this.#stops.pop()?.();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw new AggregateError(errors, 'the sandbox did not stop cleanly');
  }
}
