import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { isFinal, newId, type Checks, type Phase, type Run, type Workspace } from './model.ts';
import { Tofu } from './tofu.ts';

export interface EngineOptions {
  scratch: string;
  proxy: string;
  /** How long uploads and new states take to process, and each status lasts at least. */
  delays: { uploadMs: number; outputsMs: number; statusMs: number };
}

const stateSchema = z.object({
  serial: z.number(),
  outputs: z.record(z.string(), z.object({ value: z.unknown(), type: z.unknown(), sensitive: z.boolean().optional() })),
  resources: z.array(z.object({ mode: z.string(), instances: z.array(z.unknown()) })),
});

/** Ends a run with this status. */
class End extends Error {}

/** Takes runs through their statuses: one at a time per workspace, first in, first out. */
export class Engine {
  readonly #options: EngineOptions;
  readonly #holds = new Map<string, PromiseWithResolvers<undefined>>();
  readonly #active = new Map<Run, Promise<void>>();
  #stopped = false;

  constructor(options: EngineOptions) {
    this.#options = options;
  }

  /** Keeps runs in this status until the returned function is called. */
  hold(status: string): () => void {
    const hold = Promise.withResolvers<undefined>();
    this.#holds.set(status, hold);
    return () => {
      this.#holds.delete(status);
      hold.resolve(undefined);
    };
  }

  /** Starts whatever may start now. Plan-only runs need no lock. */
  advance(workspace: Workspace): void {
    for (const run of workspace.runs) {
      if (this.#stopped || run.status !== 'pending' || this.#active.has(run)) continue;
      if (!run.planOnly && workspace.lockedBy) continue;
      if (!run.planOnly) Object.assign(workspace, { lockedBy: { type: 'runs', id: run.id }, currentRun: run });
      this.#active.set(run, this.#execute(run));
    }
  }

  discard(run: Run): void {
    if (run.gate) run.gate.open(false);
    else if (run.status === 'pending') setStatus(run, 'discarded');
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const hold of this.#holds.values()) hold.resolve(undefined);
    for (const run of this.#active.keys()) {
      run.canceled.abort();
      run.gate?.open(false);
    }
    await Promise.all(this.#active.values());
  }

  async #execute(run: Run): Promise<void> {
    const ending = await this.#stages(run).catch((error: unknown) => {
      if (error instanceof End) return error.message;
      Object.assign(run.plan, { status: 'errored', log: `${run.plan.log}Error: ${String(error)}\n` });
      return 'errored';
    });
    for (const phase of [run.plan, run.apply]) {
      if (phase.status === 'pending') phase.status = 'unreachable';
      if (phase.status === 'running') phase.status = 'canceled';
    }
    setStatus(run, ending);
    this.#active.delete(run);
    if (run.workspace.lockedBy?.id === run.id) run.workspace.lockedBy = undefined;
    this.advance(run.workspace);
  }

  async #stages(run: Run): Promise<string> {
    await using tofu = new Tofu(run, this.#options);
    await sleep(this.#options.delays.statusMs);
    if (isFinal(run)) return run.status;
    await this.#pass(run, 'fetching', 'fetching_completed');
    await this.#tasks(run, 'pre_plan');
    await this.#pass(run, 'queuing', 'plan_queued');
    run.plan.status = 'running';
    await this.#pass(run, 'planning');
    const planned = await tofu.plan();
    finish(run, run.plan, planned === 'failed');
    run.hasChanges = planned === 'changes';
    const willApply = run.hasChanges && !run.planOnly;
    if (willApply) await this.#pass(run, 'planned');
    await this.#tasks(run, 'post_plan');
    await this.#costAndPolicy(run);
    if (!willApply) return 'planned_and_finished';

    if (!run.autoApply) await this.#person(run, 'confirmation');
    await this.#pass(run, 'confirmed');
    await this.#tasks(run, 'pre_apply');
    await this.#pass(run, 'queuing_apply', 'apply_queued');
    run.apply.status = 'running';
    await this.#pass(run, 'applying');
    const { failed, state } = await tofu.apply();
    if (state) this.#saveState(run, state);
    finish(run, run.apply, failed);
    await this.#tasks(run, 'post_apply');
    return 'applied';
  }

  async #tasks(run: Run, stage: keyof NonNullable<Checks['tasks']>): Promise<void> {
    const result = run.workspace.checks.tasks?.[stage];
    if (!result) return;
    await this.#pass(run, `${stage}_running`);
    if (result === 'fail') throw new End('errored');
    if (result === 'decision') await this.#person(run, 'override', `${stage}_awaiting_decision`);
    await this.#pass(run, `${stage}_completed`);
  }

  async #costAndPolicy(run: Run): Promise<void> {
    const { costEstimate, policy } = run.workspace.checks;
    if (costEstimate) await this.#pass(run, 'cost_estimating', 'cost_estimated');
    if (!policy) return;
    await this.#pass(run, 'policy_checking');
    if (policy === 'hard-fail') throw new End('errored');
    if (policy === 'soft-fail' && run.planOnly) throw new End('policy_soft_failed');
    if (policy === 'soft-fail') await this.#person(run, 'override', 'policy_override');
    await this.#pass(run, 'policy_checked');
  }

  async #pass(run: Run, ...statuses: string[]): Promise<void> {
    for (const status of statuses) {
      setStatus(run, status);
      await Promise.all([sleep(this.#options.delays.statusMs), this.#holds.get(status)?.promise]);
      if (run.canceled.signal.aborted) throw new End('canceled');
    }
  }

  async #person(run: Run, awaits: 'confirmation' | 'override', status?: string): Promise<void> {
    if (status) setStatus(run, status);
    const go = !this.#stopped && (await new Promise<boolean>((open) => (run.gate = { awaits, open })));
    run.gate = undefined;
    if (!go) throw new End('discarded');
  }

  #saveState(run: Run, text: string): void {
    const { states } = run.workspace;
    if (text === states.at(-1)?.text) return;
    const { serial, outputs, resources } = stateSchema.parse(JSON.parse(text));
    const state = {
      id: newId('sv'),
      ticket: newId('state'),
      run,
      text,
      serial,
      resourceCount: resources.filter(({ mode }) => mode === 'managed').flatMap(({ instances }) => instances).length,
      outputs: Object.entries(outputs).map(([name, { value, type, sensitive = false }]) => {
        return { id: newId('wsout'), name, value, type, sensitive };
      }),
      processed: false,
    };
    states.push(state);
    setTimeout(() => (state.processed = true), this.#options.delays.outputsMs).unref();
  }
}

function setStatus(run: Run, status: string): void {
  run.status = status;
  run.timestamps[`${status.replaceAll('_', '-')}-at`] = new Date().toISOString();
}

function finish(run: Run, phase: Phase, failed: boolean): void {
  if (run.canceled.signal.aborted) throw new End('canceled');
  phase.status = failed ? 'errored' : 'finished';
  if (failed) throw new End('errored');
}
