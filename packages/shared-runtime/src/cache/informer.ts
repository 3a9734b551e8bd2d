import { resourceName, type Kind } from '../api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../api/object.ts';
import { matchesSelector } from '../api/selector.ts';
import { SetupError } from '../base/errors.ts';
import { cloneJson, freezeJson, valueAt, type JsonObject } from '../base/json.ts';
import { isForbidden, isKindNotServed } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import type { WatchEvent } from '../client/watch-stream.ts';
import { Reflector, type ReflectorOptions } from './reflector.ts';
import { Store, type Change, type IndexFunction } from './store.ts';

/** `initial` marks what was already there at the start, which is less urgent than a change. */
export type ChangeHandler<T> = (change: Change<T>, initial: boolean) => void;

// kubectl keeps a copy of the whole object here, a Secret's data included.
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
// An installer may start the Pod a moment before the CRD is established.
const ATTEMPTS_WITHOUT_CRD = 3;

/** An always current, read-only, in-memory copy of the objects of one kind. */
export class Informer<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  /** The client of the cluster that the objects live in. */
  readonly client: Client;
  readonly #options: ReflectorOptions<T>;
  readonly #store = new Store<T>();
  readonly #reflector: Reflector<T>;
  // Typed loosely so that an informer of any kind can stand in for `Informer`.
  readonly #handlers: ChangeHandler<never>[] = [];
  readonly #settled = Promise.withResolvers<undefined>();
  #state: 'syncing' | 'synced' | 'absent' = 'syncing';
  #lastError: unknown;
  #attemptsWithoutCrd = 0;

  constructor(options: ReflectorOptions<T>) {
    this.kind = options.kind;
    this.client = options.client;
    this.#options = options;
    this.#settled.promise.catch(() => undefined);
    this.#reflector = new Reflector(options, {
      version: () => this.#store.version,
      trim: (object) => this.#trim(object),
      listed: (objects, version) => this.#listed(objects, version),
      watched: (event) => this.#watched(event),
      failed: (error) => this.#failed(error),
    });
  }

  /** Workers see `syncing` or `absent` only for an optional kind. Until `synced`, finding nothing proves nothing. */
  get state(): 'syncing' | 'synced' | 'absent' {
    return this.#state;
  }

  get lastError(): unknown {
    return this.#lastError;
  }

  get silenceMs(): number {
    return this.#reflector.silenceMs;
  }

  /** The object is frozen. It is never older than this process's last write to it. */
  get(ref: ObjectRef): T | undefined {
    return this.#store.get(this.kind.namespaced ? keyOf(ref) : ref.name);
  }

  list(): T[] {
    return this.#store.list();
  }

  /** Keeps a named index, and returns its look-up. */
  index(name: string, valuesOf: IndexFunction<T>, source = String(valuesOf)): (value: string) => T[] {
    this.#store.addIndex(name, (object) => this.#guarded(object, () => valuesOf(object)) ?? [], source);
    return (value) => this.#store.byIndex(name, value);
  }

  /** Calls `handler` for each object already here, then for each change, after the cache shows it. */
  subscribe(handler: ChangeHandler<T>): void {
    this.#handlers.push(handler);
    for (const object of this.list()) this.#guarded(object, () => handler({ type: 'add', object }, true));
  }

  /** Resolves after the first list; for an optional kind, after the first attempt. */
  whenSettled(): Promise<void> {
    return this.#settled.promise;
  }

  run(signal: AbortSignal): Promise<void> {
    this.client.observeWrites({
      written: (kind, object) => {
        if (kind.apiVersion !== this.kind.apiVersion || kind.kind !== this.kind.kind || !this.#inScope(object)) return;
        const copy = this.#trim(cloneJson(this.#wantedPart(object as T)));
        // No watch will report a dry run's write.
        if (this.client.isDryRun) this.#notify(this.#store.observe(copy, !this.#selects(object)), false);
        else this.#store.written(copy, this.#selects(object));
      },
      removed: (kind, ref) => {
        if (resourceName(kind) === resourceName(this.kind)) this.#store.removed(ref);
      },
    });
    return this.#reflector.run(signal);
  }

  #inScope({ metadata }: KubeObject): boolean {
    const { namespace } = this.#options.selection;
    return !namespace || namespace === metadata.namespace;
  }

  #selects(object: KubeObject): boolean {
    const { labels = {}, fields = {} } = this.#options.selection;
    return (
      matchesSelector(labels, object.metadata.labels) &&
      Object.entries(fields).every(([path, value]) => valueAt(object, path.split('.')) === value)
    );
  }

  #wantedPart(object: T): T {
    const { apiVersion, kind } = object;
    // Often most of the object, and not worth copying.
    const metadata = { ...object.metadata, managedFields: undefined };
    const rest = this.#options.selection.metadataOnly ? ({ apiVersion, kind } as T) : object;
    return { ...rest, metadata };
  }

  #trim(object: T): T {
    const metadata = object.metadata as KubeObject['metadata'] & JsonObject;
    // `delete` would turn the object into a larger, slower dictionary.
    if (metadata.managedFields) metadata.managedFields = undefined;
    if (this.#options.selection.metadataOnly) delete metadata.annotations?.[LAST_APPLIED];
    return freezeJson(object);
  }

  #listed(objects: T[], version: string): void {
    const initial = this.#state === 'syncing';
    this.#state = 'synced';
    this.#lastError = undefined;
    this.#notify(this.#store.replace(objects, version), initial);
    this.#settled.resolve(undefined);
  }

  #watched({ type, object }: WatchEvent<T>): void {
    if (type === 'BOOKMARK') this.#store.bookmark(object.metadata.resourceVersion);
    else this.#notify(this.#store.observe(this.#trim(object), type === 'DELETED'), false);
  }

  #failed(error: unknown): void {
    const { optional, log } = this.#options;
    const resource = resourceName(this.kind);
    this.#lastError = error;
    if (optional) this.#settled.resolve(undefined);
    // A person is waiting, and no later try would have more rights.
    else if (this.client.isDryRun && isForbidden(error)) this.#settled.reject(error);
    if (!isKindNotServed(error)) return;
    if (optional && this.#state !== 'absent') {
      this.#state = 'absent';
      log.info({ resource }, 'waiting for the CRD to be installed');
      this.#notify(this.#store.replace([], this.#store.version), false);
    } else if (++this.#attemptsWithoutCrd >= ATTEMPTS_WITHOUT_CRD) {
      const advice = `install the CRD ${resource}, with version ${this.kind.version}`;
      this.#settled.reject(new SetupError(`the cluster does not serve the kind ${this.kind.kind}: ${advice}`));
    }
  }

  #notify(changes: Change<T>[], initial: boolean): void {
    for (const change of changes) {
      for (const handler of this.#handlers as ChangeHandler<T>[]) {
        this.#guarded(change.object, () => handler(change, initial));
      }
    }
  }

  /** One odd object, or one faulty handler, must not stop the others. */
  #guarded<Result>(object: T, callback: () => Result): Result | undefined {
    try {
      return callback();
    } catch (error) {
      const { namespace, name } = object.metadata;
      this.#options.log.error({ error, resource: resourceName(this.kind), namespace, name }, 'a watch handler failed');
      return undefined;
    }
  }
}
