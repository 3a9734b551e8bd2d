import { Lease, Namespace, type CrdManifest } from '@pentad/shared-runtime';
import { jsonEqual } from '@pentad/shared-runtime/data';
import { ControlPlane, type ControlPlaneOptions } from './cluster/control-plane.ts';
import { CORE_CRDS, GROUP_CRDS } from './core/crds.ts';
import { startCore } from './core/stand-in.ts';
import { buildProvider, installProvider, type BuiltProvider } from './providers/install.ts';
import type { InstalledProvider } from './providers/installed.ts';
import { Sandbox, type Contents } from './sandbox.ts';

export interface SandboxOptions extends Contents, ControlPlaneOptions {
  /** With `false`, neither Cluster API's stand-in nor its CRDs: for a workload cluster, or for the real core. */
  core?: boolean;
  /** With `false`, no idle instances: launch each provider yourself, with `webhooks: true`. */
  idleWebhooks?: boolean;
}

const IDLE = 'sandbox-idle';
const IDLE_LEASE_SECONDS = 365 * 86_400;

/** A sandbox that owns its control plane. */
export class PrivateSandbox extends Sandbox {
  readonly controlPlane: ControlPlane;
  readonly #options: SandboxOptions;
  readonly #installed = new Map<string, InstalledProvider>();
  readonly #crds: CrdManifest[] = [];
  #started = false;

  static async start(options: SandboxOptions = {}): Promise<PrivateSandbox> {
    const building = Promise.all(
      (options.providers ?? []).map(async (name) => [name, await buildProvider(name)] as const),
    );
    // Reported below, once there is a sandbox to stop.
    building.catch(() => undefined);
    const sandbox = new PrivateSandbox(await ControlPlane.start(options), options);
    try {
      await sandbox.#install(new Map(await building), options.crds ?? []);
      if (options.core !== false) sandbox.defer(await startCore(sandbox.access));
      return sandbox;
    } catch (error) {
      await sandbox.stop();
      throw error;
    }
  }

  private constructor(controlPlane: ControlPlane, options: SandboxOptions) {
    super(controlPlane.access);
    this.controlPlane = controlPlane;
    this.#options = options;
    this.defer(() => controlPlane.stop());
  }

  /** Installs whatever is not there yet. One call at a time. */
  async add({ providers = [], crds = [] }: Contents): Promise<InstalledProvider[]> {
    const built = new Map<string, BuiltProvider>();
    for (const name of providers) if (!this.#installed.has(name)) built.set(name, await buildProvider(name));
    await this.#install(built, crds);
    return providers.flatMap((name) => this.#installed.get(name) ?? []);
  }

  async #install(providers: Map<string, BuiltProvider>, wantedCrds: CrdManifest[]): Promise<void> {
    const { core = true, idleWebhooks = true } = this.#options;
    const crds = [...(core ? [...CORE_CRDS, ...GROUP_CRDS] : []), ...wantedCrds].filter(
      (crd) => !this.#crds.some((present) => jsonEqual(present, crd)),
    );
    if (this.#started && crds.length === 0 && providers.size === 0) return;
    await this.installCrds(crds);
    this.#crds.push(...crds);
    const installing = [...providers].map(async ([name, built]) => {
      const provider = await installProvider(this, built);
      this.register(provider);
      if (idleWebhooks && provider.webhookPort !== undefined) await this.#serveWebhooks(provider);
      this.#installed.set(name, provider);
    });
    // All end before a failure is reported, so that none starts a program after the sandbox has stopped.
    await Promise.allSettled(installing);
    await Promise.all(installing);
    await this.controlPlane.restartControllers();
    this.#started = true;
  }

  /** Runs a standby that never gets its Lease, so that it reconciles nothing, cluster-scoped objects included. */
  async #serveWebhooks({ name, namespace }: InstalledProvider): Promise<void> {
    await this.client.apply(Namespace, { metadata: { name: IDLE } });
    await this.client.apply(Lease, {
      metadata: { namespace, name: IDLE },
      spec: { holderIdentity: 'sandbox', leaseDurationSeconds: IDLE_LEASE_SECONDS },
    });
    const args = [
      `--leader-elect-lease-duration=${IDLE_LEASE_SECONDS}s`,
      '--leader-elect-renew-deadline=2h',
      '--leader-elect-retry-period=1h',
    ];
    await this.launch(name, { namespace: IDLE, leaderElect: true, webhooks: true, args });
  }
}
