import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { describeError, Failure, reasonToHold, step, truncate, type Client } from '@pentad/shared-runtime';
import type { Environment } from '@pentad/shared-runtime/http';
import { isMachine, isPinned, limitsOf } from '../api/child.ts';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { vanishedMachineIn } from '../cluster-api/vanished.ts';
import type {
  PlanOptions,
  PlanReference,
  PlanSummary,
  PlanToStore,
  Result,
  StateSummary,
  Verdict,
} from '../protocol/messages.ts';
import { DamagedError, load, type Document } from '../storage/document.ts';
import { planFilesLocation } from '../storage/locations.ts';
import { CommandError } from '../tofu/cli.ts';
import { deleteState } from '../tofu/kubernetes-state.ts';
import { bodyOf } from '../tofu/output.ts';
import { changesInJson, changesInText, creationsInText, effectOf, NO_CHANGES, type PlanChanges } from '../tofu/plan.ts';
import { inventoryOf, summarize, withinLimit, type State } from '../tofu/state.ts';
import type { Checkout } from './checkout.ts';
import { fingerprintOf, partsOf } from './fingerprint.ts';
import type { InputReader } from './input-reader.ts';
import { keepModule, removeUnkept } from './module-copy.ts';
import type { Module } from './module.ts';
import { publishOutputs } from './outputs.ts';
import { isInside, writePrivately } from './paths.ts';
import { parseLeftByPlan, type PlanFiles } from './plan-files.ts';
import { loadPlan, storePlan } from './plans.ts';
import type { Rescue } from './rescue.ts';
import type { Secrets } from './secrets.ts';

export interface SessionParts {
  object: Terraform;
  checkout: Checkout;
  module: Module;
  reader: InputReader;
  secrets: Secrets;
  rescue: Rescue;
  planFiles: PlanFiles;
  client: Client;
  env: Environment;
  log: (line: string) => void;
}

/** What stands for the plan of a backend that keeps its plans to itself. */
const NO_PLAN_FILE = Buffer.from('dummy plan');
const MAX_NAMED_ADDRESSES = 20;
const MAX_TEXT_LENGTH = 20_000;
const MAX_MODULE_PATHS = 200;

/** For a `catch`: the CLI's refusal in these words means that the plan has to be made again. */
function unusableIf(words: RegExp, why: string): (cause: unknown) => never {
  return (cause) => {
    const isRefused =
      cause instanceof CommandError && !cause.interrupted && words.test(cause.message.replace(/\s+/g, ' '));
    throw isRefused ? new DamagedError(why, { cause }) : cause;
  };
}

/** The steps of one pass, on a module that has been initialized. */
export class Session {
  readonly rescue: Rescue;
  readonly #parts: SessionParts;
  #state: State | undefined;
  #planText = '';
  #planJson: string | undefined;
  #kept: Promise<string | undefined> | undefined;

  constructor(parts: SessionParts) {
    this.#parts = parts;
    this.rescue = parts.rescue;
  }

  /** Unknown when it could not be read after an apply. */
  get state(): StateSummary | undefined {
    return this.#state && summarize(this.#state);
  }

  async readState(): Promise<State> {
    const { module, secrets } = this.#parts;
    this.#state = await module.pullState();
    for (const { value, sensitive } of Object.values(this.#state.outputs)) if (sensitive) secrets.add(value);
    return this.#state;
  }

  async plan(options: PlanOptions): Promise<PlanSummary> {
    const { object, checkout, module, planFiles, env, log } = this.#parts;
    if (isMachine(object)) await removeUnkept(checkout, await partsOf(checkout, await module.variableFiles()));
    await planFiles.begin();
    const { text, hasChanges } = await module.plan(options);
    this.#planText = text;
    this.#planJson = undefined;
    // Only the JSON says whether a machine that is to be created has vanished.
    const creations = hasChanges && !isPinned(object) ? creationsInText(text) : undefined;
    const summary = await this.#summarize(hasChanges, creations);
    const logsValues = env.LOG_HUMAN_READABLE_PLAN === '1' || env.ENABLE_SENSITIVE_TF_LOGS === '1';
    for (const line of (logsValues ? text : summary.outline).split('\n')) log(line);
    return summary;
  }

  async planJson(): Promise<string> {
    const { module } = this.#parts;
    if (!module.backend.isRemote) return (this.#planJson ??= await module.show('json'));
    const problem = `The backend "${module.backend.type}" gives no plan that a webhook could judge`;
    throw new Failure(REASON.webhookFailed, `${problem}: use that service's own policies, or payloadType SpecOnly`);
  }

  async store({ planId: id, keepsFiles }: PlanToStore): Promise<Verdict> {
    const { object, module, client, planFiles } = this.#parts;
    const { isRemote } = module.backend;
    const binary = isRemote ? NO_PLAN_FILE : await readFile(module.planFile);
    const keeps = keepsFiles && !isRemote;
    const left = keeps
      ? Buffer.from(JSON.stringify({ lock: await module.readLock(), files: await planFiles.collect() }))
      : undefined;
    await storePlan(client, object, { id, binary, left, readable: await this.#readablePlan() });
    return this.#verdict(isRemote ? this.#textKey(await this.#load(id)) : Buffer.concat([binary, left ?? Buffer.of()]));
  }

  /** Readies a stored plan for `apply`, and says what it does. */
  async review(reference: PlanReference): Promise<Result> {
    const { object, module, secrets } = this.#parts;
    const options = { destroy: object.spec.destroy ?? false, unlocked: reference.unlocked };
    const lock = await module.readLock();
    try {
      const stored = await this.#load(reference.planId);
      if (!stored.contents.equals(NO_PLAN_FILE)) return await this.#reviewFile(stored.contents, reference, options);
      // There is no file to apply, so the next best proof is that a new plan reads the same.
      const plan = await this.plan(options);
      return { plan, verdict: await this.#verdict(this.#textKey(stored)) };
    } catch (error) {
      if (!(error instanceof DamagedError)) throw error;
      await module.useProviders(lock);
      return { verdict: { fingerprint: '', unusable: secrets.redact(describeError(error)) } };
    }
  }

  async #reviewFile(binary: Buffer, reference: PlanReference, options: PlanOptions): Promise<Result> {
    const { object, module, client, planFiles } = this.#parts;
    if (module.backend.isRemote) throw new DamagedError('it was made for another backend');
    const left = (await load(client, planFilesLocation(object, reference.planId)))?.contents;
    const verdict = await this.#verdict(Buffer.concat([binary, left ?? Buffer.of()]));
    if (![verdict.fingerprint, ''].includes(reference.fingerprint))
      throw new DamagedError('the module or its inputs have changed');
    const { lock, files } = left ? parseLeftByPlan(left) : {};
    // A registry that is down must not cost an approval, so only a lock that no longer fits does.
    if (lock !== undefined)
      await module
        .useProviders(lock)
        .catch(
          unusableIf(/does not match|no available releases|no longer available/i, 'its providers cannot be installed'),
        );
    // Where its files were not kept, a new plan writes them again.
    const compares = reference.compare || (reference.forApply && !files);
    const effect = compares ? await this.plan(options).then(async () => effectOf(await this.planJson())) : undefined;
    await writePrivately(module.planFile, binary);
    this.#planJson = await module.show('json').catch(unusableIf(/./, 'the CLI cannot read it'));
    if (effect !== undefined && effect !== effectOf(this.#planJson)) throw new DamagedError('a new plan differs');
    await planFiles.restore(files ?? []);
    return { plan: await this.#summarize(true), verdict };
  }

  async apply(destroy: boolean): Promise<void> {
    const { module, rescue, env } = this.#parts;
    // First, because even an apply that fails may make resources that a deletion has to destroy.
    if (!destroy) await this.#keepForDestroy();
    this.#state = undefined;
    try {
      await module.apply(destroy, env.ENABLE_SENSITIVE_TF_LOGS === '1');
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      await rescue.collect(error.printedState());
      const isLost = error.diedInWork || (error.lostState && !rescue.holdsUnsaved);
      await rescue.secure();
      throw isLost ? new Failure(REASON.outcomeUnknown, error.message, { cause: error }) : error;
    } finally {
      await this.readState().catch(() => undefined);
    }
  }

  async publish(planPending: boolean): Promise<Result> {
    const { object, client, secrets } = this.#parts;
    const state = this.#state ?? (await step({ reason: REASON.outputFailed }, () => this.readState()));
    const warning = planPending || object.spec.destroy ? undefined : await this.#keepForDestroy();
    const entries = object.spec.enableInventory ? inventoryOf(state) : [];
    const inventory = withinLimit(entries.map((entry) => (secrets.isSecret(entry.id) ? { ...entry, id: '' } : entry)));
    const written = await step({ reason: REASON.outputsWritingFailed }, () =>
      publishOutputs(client, object, { outputs: state.outputs, planPending }),
    );
    const { checkout } = this.#parts;
    const parts = object.spec.branchPlanner?.enablePathScope ? await partsOf(checkout, []) : [];
    const modulePaths = [...new Set(parts.filter((part) => !isInside(checkout.directory, part)))]
      .map((part) => path.relative(checkout.root, part))
      .slice(0, MAX_MODULE_PATHS);
    const availableOutputs = Object.keys(state.outputs).sort();
    return {
      published: {
        ...written,
        availableOutputs,
        modulePaths,
        inventory,
        inventoryOmitted: entries.length - inventory.length,
      },
      warnings: warning === undefined ? [] : [warning],
    };
  }

  async deleteState(): Promise<void> {
    const { client, checkout } = this.#parts;
    const { location } = checkout.backend;
    if (location && summarize(await this.readState()).resources === 0) await deleteState(client, location);
  }

  async #summarize(hasChanges: boolean, creations?: PlanChanges): Promise<PlanSummary> {
    const { object, module, secrets } = this.#parts;
    let changes = creations ?? NO_CHANGES;
    let vanished: string[] = [];
    if (hasChanges && !creations) {
      const plan: unknown = module.backend.isRemote ? undefined : JSON.parse(await this.planJson());
      secrets.addReplacedIn(plan);
      changes = plan === undefined ? changesInText(this.#planText) : changesInJson(plan);
      if (isPinned(object)) vanished = vanishedMachineIn(plan);
    }
    const shown = (text: string, length: number): string => truncate(secrets.redactKeys(text), length);
    return {
      ...changes,
      hasChanges,
      outline: shown(changes.outline, MAX_TEXT_LENGTH),
      destroyed: changes.destroyed.slice(0, MAX_NAMED_ADDRESSES).map((address) => shown(address, 256)),
      vanished: vanished.slice(0, MAX_NAMED_ADDRESSES).map((address) => shown(address, 256)),
      // Judged here, where all of the addresses are.
      pastLimits: shown(reasonToHold(limitsOf(object), changes.destroyed) ?? '', 2048),
    };
  }

  /** Once in a pass, whose module and inputs do not change. */
  #keepForDestroy(): Promise<string | undefined> {
    return (this.#kept ??= this.#keep());
  }

  async #keep(): Promise<string | undefined> {
    const { object, checkout, module, reader, client } = this.#parts;
    await reader.keep();
    if (isPinned(object)) return undefined;
    return keepModule(client, object, { ...checkout, parts: await partsOf(checkout, await module.variableFiles()) });
  }

  async #readablePlan(): Promise<string | undefined> {
    const { object, module, secrets } = this.#parts;
    const format = object.spec.storeReadablePlan;
    if (format === 'none') return undefined;
    if (format === 'json') return module.backend.isRemote ? undefined : this.planJson();
    return secrets.redactPlan(module.backend.isRemote ? bodyOf(this.#planText).join('\n') : await module.show(format));
  }

  async #load(id: string): Promise<Document> {
    const stored = await loadPlan(this.#parts.client, this.#parts.object, id);
    if (!stored) throw new DamagedError('it is not stored');
    return stored;
  }

  #textKey({ uid }: Document): Buffer {
    return Buffer.from([uid, ...bodyOf(this.#planText)].join('\n'));
  }

  async #verdict(plan: Buffer): Promise<Verdict> {
    const { checkout, module } = this.#parts;
    return { fingerprint: await fingerprintOf(plan, checkout, await module.variableFiles()), unusable: '' };
  }
}
