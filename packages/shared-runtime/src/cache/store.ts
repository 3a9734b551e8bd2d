import { keyOf, type KubeObject, type ObjectRef } from '../api/object.ts';

export type Change<T> =
  | { type: 'add'; object: T }
  | { type: 'update'; object: T; old: T }
  /** `object` is the last known state. It may only have stopped matching the selector. */
  | { type: 'delete'; object: T };

export type IndexFunction<T> = (object: T) => readonly string[];

interface Index<T> {
  // As a method, so that a store of any kind can stand in for one of `KubeObject`.
  valuesOf(object: T): readonly string[];
  source: string;
  keysByValue: Map<string, Set<string>>;
}

/** A write of ours that the watch has yet to report. */
interface PendingWrite<T> {
  version: bigint;
  /** What the watch last reported, from which its next event is a change. */
  watched: T | undefined;
  /** Set when the write removed the object, which leaves no version to wait for. */
  removedUid?: string;
}

const versionOf = (object: KubeObject): bigint => BigInt(object.metadata.resourceVersion);

/**
 * The objects of one informer, with indexes. Readers see this process's own writes at once; changes are reported
 * only as the watch confirms them, in the server's order.
 */
export class Store<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #pending = new Map<string, PendingWrite<T>>();
  readonly #indexes = new Map<string, Index<T>>();
  #version = 0n;

  /** How far the watch has come. */
  get version(): string {
    return String(this.#version);
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  addIndex(name: string, valuesOf: IndexFunction<T>, text = String(valuesOf)): void {
    // A bundler breaks its lines anywhere, even in a string.
    const source = text.replace(/\\\n|\s/g, '');
    // Callers that share an informer declare the same index, but two different ones must not share a name.
    const existing = this.#indexes.get(name);
    if (existing && existing.source !== source) throw new TypeError(`the index "${name}" is already another one`);
    if (existing) return;
    const index = { valuesOf, source, keysByValue: new Map<string, Set<string>>() };
    this.#indexes.set(name, index);
    for (const [key, object] of this.#objects) link(index, key, object);
  }

  byIndex(name: string, value: string): T[] {
    const keys = this.#indexes.get(name)?.keysByValue.get(value) ?? [];
    return [...keys].flatMap((key) => this.#objects.get(key) ?? []);
  }

  bookmark(version: string): void {
    this.#version = BigInt(version);
  }

  /** Takes in one watch event. */
  observe(object: T, deleted: boolean): Change<T>[] {
    this.#version = versionOf(object);
    const key = keyOf(object.metadata);
    const changes = this.#observe(key, deleted ? undefined : object);
    // A delete event carries the object's final state, which is newer than ours.
    return deleted ? changes.map(() => ({ type: 'delete', object })) : changes;
  }

  /** Takes in a complete list, and returns how it differs from what the watch had reported. */
  replace(objects: readonly T[], version: string): Change<T>[] {
    // etcd was restored from a snapshot. Our writes will never be reported, and versions are being given out again.
    const wentBack = BigInt(version) < this.#version;
    if (wentBack) this.#pending.clear();
    this.#version = BigInt(version);
    const listed = new Map(objects.map((object) => [keyOf(object.metadata), object]));
    const keys = new Set([...this.#objects.keys(), ...this.#pending.keys(), ...listed.keys()]);
    return [...keys].flatMap((key) => this.#observe(key, listed.get(key)));
  }

  /** Shows the reply to a write. `visible` is false when the object does not match the informer's selector. */
  written(object: T, visible: boolean): void {
    const key = keyOf(object.metadata);
    const version = versionOf(object);
    const pending = this.#pending.get(key);
    const superseded = pending && (version <= pending.version || pending.removedUid === object.metadata.uid);
    if (version <= this.#version || superseded || (!visible && !this.#objects.has(key))) return;
    this.#pending.set(key, { version, watched: this.#watched(key) });
    this.#show(key, visible ? object : undefined);
  }

  /** Hides an object that a write of ours removed. */
  removed(ref: ObjectRef & { uid: string }): void {
    const key = keyOf(ref);
    const current = this.#objects.get(key);
    if (current?.metadata.uid !== ref.uid) return;
    this.#pending.set(key, { version: versionOf(current), watched: this.#watched(key), removedUid: ref.uid });
    this.#show(key, undefined);
  }

  #watched(key: string): T | undefined {
    const pending = this.#pending.get(key);
    return pending ? pending.watched : this.#objects.get(key);
  }

  #observe(key: string, object: T | undefined): Change<T>[] {
    const old = this.#watched(key);
    const pending = this.#pending.get(key);
    const stillThere = object !== undefined && object.metadata.uid === pending?.removedUid;
    if (pending && (this.#version < pending.version || stillThere)) pending.watched = object;
    else {
      this.#pending.delete(key);
      this.#show(key, object);
    }
    if (!old) return object ? [{ type: 'add', object }] : [];
    if (!object) return [{ type: 'delete', object: old }];
    if (old.metadata.uid !== object.metadata.uid)
      return [
        { type: 'delete', object: old },
        { type: 'add', object },
      ];
    return old.metadata.resourceVersion === object.metadata.resourceVersion ? [] : [{ type: 'update', object, old }];
  }

  #show(key: string, object: T | undefined): void {
    const old = this.#objects.get(key);
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
    for (const index of this.#indexes.values()) {
      if (old) unlink(index, key, old);
      if (object) link(index, key, object);
    }
  }
}

function link<T>(index: Index<T>, key: string, object: T): void {
  const { keysByValue } = index;
  for (const value of index.valuesOf(object))
    keysByValue.set(value, (keysByValue.get(value) ?? new Set<string>()).add(key));
}

function unlink<T>(index: Index<T>, key: string, object: T): void {
  const { keysByValue } = index;
  for (const value of index.valuesOf(object)) {
    const keys = keysByValue.get(value);
    keys?.delete(key);
    if (keys?.size === 0) keysByValue.delete(value);
  }
}
