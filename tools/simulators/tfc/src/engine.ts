import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { isFinal, newId, type Checks, type Phase, type Run, type Workspace } from './model.ts';
import { Tofu } from './tofu.ts';

export interface EngineOptions {
  scratch: string;
  proxy: string;
  /** The private registry: a folder for each module source. */
  modules: Map<string, string>;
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
  /** States that a run has written, and that become current when it unlocks its workspace. */
  readonly #intermediate = new Map<Run, string>();
  #stopped = false;

  constructor(options: EngineOptions) {
    this.#options = options;
  }

  hold(stage: string, workspace: Workspace): () => void {
    const hold = Promise.withResolvers<undefined>();
    const key = `${workspace.id} ${stage}`;
    this.#holds.set(key, hold);
    return () => {
      this.#holds.delete(key);
      hold.resolve(undefined);
    };
  }

  /** Resolves once a stage has taken its time, and no test holds it. */
  async after(stage: string, workspace: Workspace, delayMs: number): Promise<void> {
    if (delayMs > 0) await sleep(delayMs);
    await this.#holds.get(`${workspace.id} ${stage}`)?.promise;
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
    const state = this.#intermediate.get(run);
    if (state) {
      await this.after('unlock', run.workspace, 0);
      this.#intermediate.delete(run);
      this.#saveState(run, state);
    }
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
    run.destructions = Number(/(\d+) to destroy\./.exec(run.plan.log)?.[1] ?? 0);
    if (willApply && !run.autoApply && run.destructions > 0) run.planJson = await tofu.showPlan();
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
    if (state) this.#intermediate.set(run, state);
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
      await this.after(status, run.workspace, this.#options.delays.statusMs);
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
    void this.after('outputs', run.workspace, this.#options.delays.outputsMs).then(() => (state.processed = true));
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
