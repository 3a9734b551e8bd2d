import { Lease } from '../api/builtin.ts';
import { keyOf, type ObjectRef } from '../api/object.ts';
import { microTimestamp, pause, type Clock } from '../base/clock.ts';
import { formatDuration } from '../base/duration.ts';
import { SetupError } from '../base/errors.ts';
import { jsonEqual } from '../base/json.ts';
import type { Logger } from '../base/logger.ts';
import { isAlreadyExists, isConflict, isNotFound } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';

export interface ElectionSettings {
  lease: ObjectRef;
  identity: string;
  leaseDurationMs: number;
  renewDeadlineMs: number;
  retryPeriodMs: number;
}

export interface ElectorOptions extends ElectionSettings {
  client: Client;
  clock: Clock;
  log: Logger;
}

class LeadershipLostError extends Error {
  override readonly name = 'LeadershipLostError';
}

const MAX_JITTER = 1.2;

/** Takes, keeps and gives back a Lease. Only its own clock is ever trusted. */
export class Elector {
  readonly #options: ElectorOptions;
  readonly #client: Client;
  readonly #lost = new AbortController();
  /** The Lease as last seen, and when its content last changed. */
  #seen: { lease: Lease; since: number } | undefined;
  /** When the last successful write was sent. Unset while not leading. */
  #renewedAt: number | undefined;

  constructor(options: ElectorOptions) {
    const { leaseDurationMs, renewDeadlineMs, retryPeriodMs } = options;
    if (!(leaseDurationMs > renewDeadlineMs && renewDeadlineMs > MAX_JITTER * retryPeriodMs && retryPeriodMs > 0)) {
      const given = [leaseDurationMs, renewDeadlineMs, retryPeriodMs].map(formatDuration).join(', ');
      throw new SetupError(
        `leader election needs lease duration > renew deadline > 1.2 x retry period > 0; got ${given}`,
      );
    }
    this.#options = options;
    this.#client = options.client.with({ urgent: true, timeoutMs: renewDeadlineMs / 2 });
  }

  /** Fires when leadership, once held, is lost. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  get leading(): boolean {
    return this.#renewedAt !== undefined && !this.lost.aborted;
  }

  /** Throws if leadership has lapsed. A process that was frozen gets here before any timer can tell it. */
  verify(): void {
    const { clock, renewDeadlineMs } = this.#options;
    if (this.#renewedAt !== undefined && clock.now() - this.#renewedAt >= renewDeadlineMs) {
      this.#lose(`it was not renewed within ${formatDuration(renewDeadlineMs)}`);
    }
    this.lost.throwIfAborted();
  }

  /** Resolves when the Lease is ours, or when the signal fires first. */
  async acquire(signal: AbortSignal): Promise<void> {
    const { clock, log, lease, retryPeriodMs } = this.#options;
    log.info({ lease: keyOf(lease) }, 'waiting for the Lease');
    while (!signal.aborted) {
      // Never aborted midway: a write with an unknown outcome could leave the Lease held by nobody alive.
      await this.#attempt();
      if (this.leading) break;
      await pause(clock, retryPeriodMs * (1 + Math.random() * (MAX_JITTER - 1)), signal);
    }
    if (this.leading) log.info({ lease: keyOf(lease) }, 'became the leader');
  }

  /** Renews until the signal fires or leadership is lost. */
  async hold(signal: AbortSignal): Promise<void> {
    const { clock, retryPeriodMs, renewDeadlineMs } = this.#options;
    const expire = (): void => this.#lose(`it was not renewed within ${formatDuration(renewDeadlineMs)}`);
    const holding = (): boolean => this.leading && !signal.aborted;
    while (holding()) {
      const expiry = clock.after((this.#renewedAt ?? 0) + renewDeadlineMs - clock.now(), expire);
      await pause(clock, retryPeriodMs, signal);
      if (holding()) await this.#attempt();
      expiry.cancel();
    }
  }

  /** Frees the Lease, so that a standby need not wait for it to expire. */
  async release(): Promise<void> {
    if (!this.leading) return;
    const { log, identity } = this.#options;
    try {
      const lease = await this.#client.get(Lease, this.#options.lease);
      if (lease.spec?.holderIdentity !== identity) return;
      await this.#client.update(Lease, {
        ...lease,
        spec: { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 },
      });
    } catch (error) {
      log.warn({ error }, 'cannot release the Lease; it will expire');
    } finally {
      this.#renewedAt = undefined;
    }
  }

  async #attempt(): Promise<void> {
    try {
      if (this.leading && this.#seen && (await this.#renewUnread(this.#seen.lease))) return;
      const lease = await this.#client.find(Lease, this.#options.lease);
      if (lease) this.#see(lease);
      const holder = lease?.spec?.holderIdentity ?? '';
      const foreign = holder !== '' && holder !== this.#options.identity;
      if (foreign && this.leading) this.#lose(`${holder} holds it now`);
      else if (!foreign || this.#expired()) await this.#claim(lease);
    } catch (error) {
      if (isConflict(error) || isAlreadyExists(error) || this.lost.aborted) return;
      this.#options.log.warn({ error }, 'cannot take or renew the Lease; trying again');
    }
  }

  /** The leader usually knows the current version, which saves a read per renewal. */
  async #renewUnread(lease: Lease): Promise<boolean> {
    try {
      await this.#claim(lease);
      return true;
    } catch (error) {
      if (isConflict(error) || isNotFound(error)) return false;
      throw error;
    }
  }

  async #claim(lease: Lease | undefined): Promise<void> {
    const { clock, identity, leaseDurationMs } = this.#options;
    this.verify();
    const sentAt = clock.now();
    const now = microTimestamp(clock.date());
    const ours = lease?.spec?.holderIdentity === identity;
    const spec = {
      ...lease?.spec,
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(leaseDurationMs / 1000),
      acquireTime: ours ? lease.spec?.acquireTime : now,
      renewTime: now,
      leaseTransitions: (lease?.spec?.leaseTransitions ?? 0) + (lease && !ours ? 1 : 0),
    };
    const metadata = this.#options.lease;
    this.#see(
      await (lease ? this.#client.update(Lease, { ...lease, spec }) : this.#client.create(Lease, { metadata, spec })),
    );
    this.#renewedAt = sentAt;
  }

  #see(lease: Lease): void {
    const unchanged = this.#seen && jsonEqual(this.#seen.lease.spec, lease.spec) ? this.#seen.since : undefined;
    this.#seen = { lease, since: unchanged ?? this.#options.clock.now() };
  }

  #expired(): boolean {
    if (!this.#seen) return false;
    const seconds = this.#seen.lease.spec?.leaseDurationSeconds;
    const durationMs = seconds === undefined ? this.#options.leaseDurationMs : seconds * 1000;
    return this.#options.clock.now() - this.#seen.since >= durationMs;
  }

  #lose(why: string): void {
    this.#lost.abort(new LeadershipLostError(`lost the Lease ${keyOf(this.#options.lease)}: ${why}`));
  }
}
