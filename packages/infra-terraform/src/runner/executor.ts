import { rm } from 'node:fs/promises';
import path from 'node:path';
import { causesOf, describeError, ReconcileError, step, truncate } from '@pentad/shared-runtime';
import { systemClock } from '@pentad/shared-runtime/time';
import { parseExactJson } from '../api/exact-json.ts';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { ArtifactChunk, Description, Prepare, Prepared, Result, Step } from '../protocol/messages.ts';
import { Cli, CommandError } from '../tofu/cli.ts';
import { checkLocation, protectState } from '../tofu/kubernetes-state.ts';
import { hostnameOf, type LockInfo } from '../tofu/output.ts';
import { receiveArtifact } from './artifact.ts';
import { breakGlass } from './break-glass.ts';
import { differencesOf, makeCheckout, rootOf, type Checkout } from './checkout.ts';
import { storeDebugLog } from './debug-log.ts';
import { InitCache } from './init-cache.ts';
import { InputReader } from './input-reader.ts';
import { countOomKills, OUT_OF_MEMORY } from './memory.ts';
import { Module } from './module.ts';
import { DEBUG_LOG, PlanFiles } from './plan-files.ts';
import { Rescue } from './rescue.ts';
import { Secrets } from './secrets.ts';
import { Session } from './session.ts';
import type { RunnerHost } from './host.ts';

/** Where a step sends what comes before its result. */
export interface Progress {
  log(line: string): void;
  data(bytes: Buffer): void;
}

const MAX_TEXT_LENGTH = 20_000;

/** A runner's disk, and the steps that work on it. It takes them one at a time. */
export class Executor {
  readonly #host: RunnerHost;
  readonly #stopping: AbortSignal;
  readonly #progress: Progress;
  readonly #archive: string;
  readonly #initCache: InitCache;
  #artifactDigest = '';
  #spent = false;
  #secrets = new Secrets();
  #root: string | undefined;
  #object: Terraform | undefined;
  #session: Session | undefined;
  #brokenLocks: string[] = [];

  constructor(host: RunnerHost, stopping: AbortSignal, progress: Progress) {
    this.#host = host;
    this.#stopping = stopping;
    this.#progress = progress;
    this.#archive = path.join(host.scratch, '.artifact.tar.gz');
    this.#initCache = new InitCache(path.join(host.scratch, '.initialized'));
  }

  describe(): Omit<Description, 'busyWith' | 'preparing'> {
    const holdsUnsavedState = this.#session?.rescue.holdsUnsaved ?? false;
    return { artifactDigest: this.#artifactDigest, holdsUnsavedState, spent: this.#spent };
  }

  async receive(chunks: AsyncIterable<ArtifactChunk>): Promise<void> {
    this.#artifactDigest = '';
    this.#artifactDigest = await receiveArtifact(chunks, this.#archive);
  }

  /** Never rejects: a failure is part of the result. */
  async perform(request: Step): Promise<Result> {
    this.#brokenLocks = [];
    const oomKills = await countOomKills();
    const result = await this.#dispatch(request).catch(async (error: unknown): Promise<Result> => {
      this.#initCache.invalidate();
      const { id = '', holder = '' } = causesOf(error).find((link) => link instanceof CommandError)?.lock ?? {};
      // Its commands run one at a time, so a lock in its own name is one that they left.
      if (hostnameOf({ holder }) === this.#host.hostname) this.#spent = true;
      const reason = error instanceof ReconcileError ? error.reason : REASON.runnerFailed;
      const cause = (await countOomKills()) > oomKills ? `${OUT_OF_MEMORY}. ` : '';
      const message = truncate(cause + this.#secrets.redact(describeError(error)), MAX_TEXT_LENGTH);
      // The controller may be out of reach just then.
      if (reason === REASON.stateNotSaved) this.#host.log.error(message);
      return { failure: { reason, message, lockId: id, lockHolder: holder, stopping: this.#stopping.aborted } };
    });
    const hasRunCli = request.prepare ? result.failure : (request.plan ?? request.review ?? request.apply);
    if (hasRunCli && this.#object) {
      await storeDebugLog(this.#host.client, this.#object, this.#debugLog).catch((error: unknown) =>
        this.#log(`cannot store the debug log: ${describeError(error)}`),
      );
    }
    return { ...result, state: this.#session?.state, brokenLocks: this.#brokenLocks };
  }

  async #dispatch(request: Step): Promise<Result> {
    const { prepare, plan, store, review, apply, publish } = request;
    const planning = { reason: REASON.planFailed };
    if (plan) return { plan: await step(planning, () => this.#prepared.plan(plan)) };
    if (request.planJson) return step(planning, () => this.#sendPlanJson(request.planJson?.maxBytes ?? 0));
    if (store) return { verdict: await step(planning, () => this.#prepared.store(store)) };
    if (review) return step(planning, () => this.#prepared.review(review));
    if (publish) return this.#prepared.publish(publish.planPending);
    if (prepare) return { prepared: await this.#prepare(prepare) };
    if (apply) await step({ reason: REASON.applyFailed }, () => this.#prepared.apply(apply.destroy));
    else if (request.breakGlass) await breakGlass(this.#host.scratch, systemClock, this.#stopping);
    else if (request.deleteState) await this.#prepared.deleteState();
    else await this.#finish();
    return {};
  }

  get #debugLog(): string {
    return path.join(this.#host.scratch, DEBUG_LOG);
  }

  get #prepared(): Session {
    if (!this.#session) throw new Error('the runner has not been prepared');
    return this.#session;
  }

  async #prepare(request: Prepare): Promise<Prepared> {
    const heldState = this.describe().holdsUnsavedState;
    await this.#finish();
    const host = this.#host;
    const { client, env, hostname } = host;
    // The controller has checked it, and only the controller can call.
    const object = (this.#object = parseExactJson(request.object) as Terraform);
    const secrets = (this.#secrets = new Secrets());
    const reader = new InputReader(client, object, secrets);
    this.#root = rootOf(object, host);
    const checkout = await makeCheckout({
      object,
      reader,
      secrets,
      host,
      request,
      archive: this.#archive,
    });
    const module = this.#moduleOf(object, checkout, request);
    const { directory, backend, binary } = checkout;
    const push = (state: string): Promise<void> => module.pushState(state, hostname);
    const rescue = new Rescue({ client, object, directory, push, pull: () => module.pullState() });
    const planFiles = new PlanFiles(host, object, module.planFile);
    const session = new Session({
      object,
      checkout,
      module,
      reader,
      secrets,
      rescue,
      planFiles,
      client,
      env,
      log: this.#log,
    });
    const wasRescued = await step({ reason: REASON.initFailed }, async () => {
      await rescue.discardCommitted();
      if (backend.location) checkLocation(backend.location);
      if (backend.location) await protectState(client, backend.location, binary.engine);
      const key = [
        request.lacksArtifact || this.#artifactDigest,
        checkout.inputsDigest,
        object.metadata.generation,
      ].join();
      if (!(await this.#initCache.restore(key, directory))) {
        await module.init();
        this.#initCache.initialized(key, directory);
      }
      await module.readBackend();
      const restored = await rescue.restore();
      await session.readState();
      return restored;
    });
    this.#session = session;
    const { isThrowaway, secret } = module.backend;
    const differences = differencesOf(object, checkout);
    return {
      restoredState: heldState || wasRescued,
      isThrowaway,
      stateSecret: secret,
      differences,
      undeclared: checkout.undeclared,
    };
  }

  #moduleOf(object: Terraform, checkout: Checkout, { breakableLocks, deadHolders }: Prepare): Module {
    const onAbandonedLock = (): void => void (this.#spent = true);
    return new Module({
      object,
      checkout,
      client: this.#host.client,
      cli: new Cli({ ...checkout, stopping: this.#stopping, log: this.#log, onAbandonedLock }),
      mayBreak: (lock: LockInfo) => breakableLocks.includes(lock.id) || deadHolders.includes(hostnameOf(lock)),
      onBrokenLock: (id) => this.#brokenLocks.push(id),
      onOtherProviders: () => this.#initCache.invalidate(),
    });
  }

  /** Its size alone, when that is more than the controller has room for. */
  async #sendPlanJson(maxBytes: number): Promise<Result> {
    const json = Buffer.from((await this.#prepared.planJson()).trim());
    if (json.length <= maxBytes) this.#progress.data(json);
    return { jsonBytes: json.length };
  }

  /** Removes the checkout, and the secrets in it. Refuses while it holds the only copy of a state. */
  async #finish(): Promise<void> {
    await this.#session?.rescue.secure();
    this.#session = undefined;
    await this.#initCache.reclaim();
    await rm(this.#debugLog, { force: true });
    if (this.#root !== undefined) await rm(this.#root, { recursive: true, force: true });
  }

  readonly #log = (line: string): void => {
    const { env } = this.#host;
    if (env.DISABLE_TF_LOGS === '1' || line.trim() === '') return;
    const text = env.ENABLE_SENSITIVE_TF_LOGS === '1' ? line : this.#secrets.redact(line);
    this.#progress.log(truncate(text, MAX_TEXT_LENGTH));
  };
}
