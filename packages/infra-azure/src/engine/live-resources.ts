import { updateAtScope } from '@azure/arm-resources/api/tagsOperations';
import type { Run } from '@pentad/shared-runtime';
import { KeyedLock } from '@pentad/shared-runtime/time';
import type { Arm } from '../arm/arm.ts';
import { ArmError, isAbsent, isRefusal, unlessAbsent } from '../arm/error.ts';
import { addressOf, pathOf } from '../arm/id.ts';
import { poll, pollDelayMs, submit, type CallOptions, type Running, type Submission } from '../arm/operation.ts';
import { previewWrite } from '../diff.ts';
import type { Change } from './decide.ts';
import type { Lanes } from './lanes.ts';
import type { Ledger } from './ledger.ts';
import type { Memory, State } from './memory.ts';
import { Operations, type Tracked } from './operations.ts';
import type { Call, Model, ResourceType, Wanted } from './resource.ts';

export interface LiveOptions {
  run: Run<Tracked>;
  arm: Arm;
  ledger: Ledger;
  memory: Memory;
  lanes: Lanes;
  /** The longest wait for a resource that is busy, or between polls. */
  requeueMs: number;
  /** Asks for another run of this object. */
  wake: () => void;
}

const LANE_RECHECK_MS = 5000;
/** Each takes up to 5 KB of the status. */
const MAX_OPERATIONS = 50;
/** Each needs a connection of its own. */
const READS_AT_ONCE = 16;

/** One run's reads and writes of single resources. It sends a write and returns; a later call follows it up. */
export class LiveResources {
  readonly operations: Operations;
  readonly #options: LiveOptions;
  /** What was read in this run, and so is fit to base a write on. */
  readonly #fresh = new Set<string>();
  readonly #flushes = new KeyedLock();
  readonly #readSlots = new KeyedLock();
  #reads = 0;
  #writing = 0;

  constructor(options: LiveOptions) {
    this.#options = options;
    this.operations = new Operations(options.run.object, options.arm.origin);
  }

  /** The resource as it was last seen, or else as it is now. */
  async read<M extends Model>(type: ResourceType<M>, id: string): Promise<M | undefined> {
    const { seen } = this.#options.memory;
    const key = id.toLowerCase();
    if (!seen.has(key)) {
      const call = this.#call(id, { abortSignal: this.#options.run.signal });
      const slot = String(this.#reads++ % READS_AT_ONCE);
      seen.set(key, await this.#readSlots.run(slot, () => unlessAbsent(type.get(call))));
      this.#fresh.add(key);
    }
    return seen.get(key) as M | undefined;
  }

  /** The resource as it was last seen, without asking Azure. */
  last(id: string): Model | undefined {
    return this.#options.memory.seen.get(id.toLowerCase());
  }

  hasSeen(id: string): boolean {
    return this.#options.memory.seen.has(id.toLowerCase());
  }

  isFresh(id: string): boolean {
    return this.#fresh.has(id.toLowerCase());
  }

  remember(id: string, model: Model): void {
    this.#options.memory.seen.set(id.toLowerCase(), model);
    this.#fresh.delete(id.toLowerCase());
  }

  forget(id: string): void {
    this.#options.memory.seen.delete(id.toLowerCase());
    this.#fresh.delete(id.toLowerCase());
  }

  /** Looks after the resource's operation, if it has one. Gives a state while that runs, and throws if it failed. */
  async follow(wanted: Wanted): Promise<State | undefined> {
    const { run, arm, memory } = this.#options;
    const operation = this.operations.find(wanted);
    const pending = memory.pending.get(wanted.id.toLowerCase());
    if (!operation) {
      if (pending) this.drop(wanted);
      return undefined;
    }
    if (pending && pending.pollAt > run.clock.now()) return { is: 'running', until: pending.pollAt };
    try {
      const running = await poll(arm, operation, run.signal);
      if (running) return this.#await(wanted, running, { sent: pending?.sent, polls: (pending?.polls ?? 0) + 1 });
    } catch (error) {
      // An operation that failed, or cannot be asked about, is over. One that we could not reach is not.
      const over =
        error instanceof ArmError && (error.status === undefined || isRefusal(error)) && error.status !== 429;
      if (over) this.drop(wanted);
      if (isAbsent(error)) return undefined;
      throw error;
    }
    this.drop(wanted);
    if (pending?.sent && !wanted.type.reread) {
      this.remember(wanted.id, { ...pending.sent, provisioningState: 'Succeeded' });
    }
    return undefined;
  }

  /** Stops following the resource's operation. */
  drop(wanted: Wanted): void {
    this.operations.remove(wanted);
    this.#options.memory.pending.delete(wanted.id.toLowerCase());
    this.forget(wanted.id);
    this.#leaveLane(wanted);
  }

  /** Once all is done, any operation that is still stored is for something that no plan has. */
  dropAll(): void {
    this.operations.clear();
    this.#options.memory.pending.clear();
  }

  /** Gives a state if the write must wait for its turn. */
  awaitTurn(wanted: Wanted): State | undefined {
    const { run, lanes, wake } = this.#options;
    if (this.operations.count + this.#writing >= MAX_OPERATIONS) {
      return { is: 'busy', until: run.clock.now() + LANE_RECHECK_MS, why: 'Other writes go first' };
    }
    const lane = wanted.type.lane?.(wanted.id);
    if (!lane || lanes.enter(lane, this.#holder(wanted))) return undefined;
    lanes.whenFree(lane, run.object.metadata.uid, wake);
    const why = `Another write to ${addressOf(lane).name} goes first`;
    return { is: 'busy', until: run.clock.now() + LANE_RECHECK_MS, why };
  }

  /** Gives back a turn in which no operation has started. */
  endTurn(wanted: Wanted): void {
    if (!this.operations.find(wanted)) this.#leaveLane(wanted);
  }

  /** In place of `write`: announces the change, and goes on as if Azure had made it. */
  async preview(wanted: Wanted, change: Change): Promise<void> {
    const { run, ledger, memory } = this.#options;
    const { planned, after } = await previewWrite(wanted, this.last(wanted.id), change);
    run.announce?.(planned);
    if (change.method === 'PUT') ledger.add(change.adds);
    if ('body' in change) wanted.accepted?.();
    memory.seen.set(wanted.id.toLowerCase(), after);
  }

  async write(wanted: Wanted, change: Change): Promise<void> {
    const { run, ledger } = this.#options;
    if (run.announce) throw new TypeError('a preview must not write');
    const adds = change.method === 'PUT' ? change.adds.filter((id) => !ledger.has(id)) : [];
    this.#writing++;
    try {
      const body = 'body' in change ? await change.body() : undefined;
      ledger.add(adds);
      // If this process dies, the next one must know of the write and of what it was based on. Writes in a lane
      // rest on the spec and the ledger alone, and would each cost a second write of the status.
      await this.#flushes.run('', () => run.flush({ status: !wanted.type.lane }));
      const etag = 'body' in change ? change.etag : undefined;
      const options = { abortSignal: run.signal, requestOptions: etag ? { headers: { 'If-Match': etag } } : undefined };
      const accepted = await submit((all) => send(wanted, this.#call(wanted.id, all), { change, body }), options);
      this.forget(wanted.id);
      this.#options.memory.wrote = true;
      if (body) wanted.accepted?.();
      if ('operation' in accepted) {
        this.operations.add(wanted, change.method, accepted.operation);
        this.#await(wanted, accepted, { sent: body, polls: 0 });
        return;
      }
      if (body && accepted.result && !wanted.type.reread) this.remember(wanted.id, accepted.result);
      this.#leaveLane(wanted);
    } catch (error) {
      // Someone else may yet make a namesake, which an entry left here would prove ours.
      if (isRefusal(error)) ledger.remove(adds);
      this.drop(wanted);
      if (change.method !== 'DELETE' || !isAbsent(error)) throw error;
    } finally {
      this.#writing--;
    }
  }

  #await(wanted: Wanted, running: Running, progress: { sent: Model | undefined; polls: number }): State {
    const { run, memory, lanes, requeueMs } = this.#options;
    const waitMs = running.retryAfterMs ?? pollDelayMs(progress.polls, requeueMs);
    const lane = wanted.type.lane?.(wanted.id);
    if (lane) lanes.enter(lane, this.#holder(wanted), waitMs);
    const pollAt = run.clock.now() + waitMs;
    memory.pending.set(wanted.id.toLowerCase(), { ...progress, pollAt });
    return { is: 'running', until: pollAt };
  }

  #leaveLane(wanted: Wanted): void {
    const lane = wanted.type.lane?.(wanted.id);
    if (lane) this.#options.lanes.leave(lane, this.#holder(wanted));
  }

  #holder({ id }: Wanted): string {
    return `${this.#options.run.object.metadata.uid} ${id}`;
  }

  #call(id: string, options: CallOptions): Call {
    return { ...addressOf(id), id, arm: this.#options.arm, options };
  }
}

function send({ type }: Wanted, call: Call, { change, body }: { change: Change; body?: Model }): Submission<unknown> {
  if (!('patch' in change)) {
    if (!body) return type.delete(call);
    if (change.method === 'PUT') return type.put(call, body);
    if (!type.patch) throw new TypeError(`a ${type.noun} cannot be patched`);
    return type.patch(call, body);
  }
  const { operation, tags } = change.patch;
  return updateAtScope(call.arm.resources, pathOf(call.id), { operation, properties: { tags } }, call.options);
}
