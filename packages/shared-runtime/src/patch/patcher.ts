import type { Kind } from '../api/kind.ts';
import { hasFinalizer, isDeleting, keyOf, type KubeObject } from '../api/object.ts';
import { cloneJson, type JsonObject } from '../base/json.ts';
import { conflict, isConflict, isNotFound } from '../client/api-error.ts';
import { isReleased, type Client } from '../client/client.ts';
import { createMergePatch } from './merge-patch.ts';
import { rebase } from './rebase.ts';

/** The object was deleted, or replaced by a namesake, while we worked on it. */
export class ObjectGoneError extends Error {
  override readonly name = 'ObjectGoneError';
}

type Part = 'main' | 'status';

const MAX_ATTEMPTS = 5;

/**
 * Holds a copy of an object to change at will, and writes the difference. Every write is locked to the version that
 * it was worked out from; after a conflict only our own changes are applied to the newer object.
 */
export class Patcher<T extends KubeObject> {
  /** The copy to change. */
  readonly object: T;
  /** The versions that we wrote straight on top of what we had seen, which can tell us nothing new. */
  readonly ownVersions: string[] = [];
  readonly #kind: Kind<T>;
  /** `object` as of the last write of each part. */
  readonly #base: Record<Part, T>;
  /** The newest state that the server has shown us. */
  #live: T;
  #sawOtherWriters = false;
  #gone = false;

  constructor(kind: Kind<T>, original: T) {
    this.#kind = kind;
    this.object = cloneJson(original);
    this.#base = { main: original, status: original };
    this.#live = original;
  }

  /** The object as it was when its status was last read or written. */
  get saved(): T {
    return this.#base.status;
  }

  get gone(): boolean {
    return this.#gone;
  }

  /** Sends at most one patch for the object and one for its status, and none when nothing differs. */
  async flush(client: Client, { status = true } = {}): Promise<void> {
    if (this.#gone) throw this.#goneError();
    for (const part of this.#order()) if (status || part === 'main') await this.#write(client, part);
  }

  /** Takes back the changes that are not written yet. */
  discard(): void {
    const object = this.object as unknown as JsonObject;
    for (const key of Object.keys(object)) delete object[key];
    Object.assign(object, cloneJson({ ...partOf(this.#base.main, 'main'), ...partOf(this.#base.status, 'status') }));
  }

  /** The spec goes before the status that vouches for it, but a finalizer is given up last. */
  #order(): Part[] {
    const released = this.#base.main.metadata.finalizers?.filter((name) => !hasFinalizer(this.object, name)) ?? [];
    if (!isDeleting(this.object) || released.length === 0) return ['main', 'status'];
    const last = this.#live.metadata.finalizers?.every((name) => released.includes(name)) ?? true;
    return last ? ['main'] : ['status', 'main'];
  }

  async #write(client: Client, part: Part): Promise<void> {
    if (!createMergePatch(partOf(this.#base[part], part), partOf(this.object, part))) return;
    const ours = cloneJson(this.object);
    try {
      for (let attempt = 1; !(await this.#attempt(client, part, ours)); attempt++) {
        if (attempt === MAX_ATTEMPTS) throw conflict(`${this.#name()} keeps changing`);
        await this.#reread(client);
      }
    } catch (error) {
      if (!isNotFound(error) && !(error instanceof ObjectGoneError)) throw error;
      this.#gone = true;
      throw this.#goneError();
    }
    this.#base[part] = ours;
  }

  /** False when the object has changed under us. */
  async #attempt(client: Client, part: Part, ours: T): Promise<boolean> {
    const live = partOf(this.#live, part);
    const wanted = rebase({ base: partOf(this.#base[part], part), ours: partOf(ours, part), live }) as JsonObject;
    const patch = createMergePatch(live, wanted);
    if (!patch) return true;
    const added = ours.metadata.finalizers?.some((name) => !hasFinalizer(this.#base.main, name));
    if (added && isDeleting(this.#live)) throw conflict(`${this.#name()} is being deleted`);

    // The version lock also guards against a namesake; `/status` would ignore a uid.
    const { namespace, name, resourceVersion } = this.#live.metadata;
    patch.metadata = { ...(patch.metadata as JsonObject | undefined), resourceVersion };
    try {
      const subresource = part === 'status' ? part : undefined;
      this.#live = await client.patch(this.#kind, { namespace, name, subresource }, patch);
    } catch (error) {
      if (isConflict(error)) return false;
      throw error;
    }
    if (isReleased(this.#live)) this.#gone = true;
    else if (!this.#sawOtherWriters) this.ownVersions.push(this.#live.metadata.resourceVersion);
    return true;
  }

  async #reread(client: Client): Promise<void> {
    const live = await client.get(this.#kind, this.#live.metadata);
    if (live.metadata.uid !== this.#live.metadata.uid) throw this.#goneError();
    this.#live = live;
    this.#sawOtherWriters = true;
  }

  #name(): string {
    return `${this.#kind.kind} ${keyOf(this.#live.metadata)}`;
  }

  #goneError(): ObjectGoneError {
    return new ObjectGoneError(`${this.#name()} is gone`);
  }
}

function partOf(object: KubeObject, part: Part): JsonObject {
  const { status, ...main } = object as KubeObject & { status?: unknown };
  return part === 'status' ? { status } : main;
}

/**
 * Changes some other object than the one being reconciled, with the same care. Resolves to false when the object is
 * gone.
 */
export async function edit<T extends KubeObject>(
  client: Client,
  target: { kind: Kind<T>; object: T },
  change: (object: T) => void,
): Promise<boolean> {
  const patcher = new Patcher(target.kind, target.object);
  change(patcher.object);
  try {
    await patcher.flush(client);
    return !patcher.gone;
  } catch (error) {
    if (error instanceof ObjectGoneError) return false;
    throw error;
  }
}
