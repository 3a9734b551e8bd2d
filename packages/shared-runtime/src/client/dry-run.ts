import { randomUUID } from 'node:crypto';
import { Secret } from '../api/builtin.ts';
import { resourceName, type Kind } from '../api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../api/object.ts';
import { encodeSecretData } from '../api/secret-data.ts';
import { matchesSelector } from '../api/selector.ts';
import { cloneJson, jsonEqual, valueAt } from '../base/json.ts';
import type { Selection } from './paths.ts';

/** An object that a dry run has written. `undefined` stands for one that does not exist. */
export interface Written {
  kind: Kind;
  before: KubeObject | undefined;
  after: KubeObject | undefined;
}

/** Above any version that a server gives out, so that caches take these as the newest. */
const FIRST_VERSION = 2n ** 62n;

/** The writes that a client has kept to itself. Its reads see them. */
export class DryRun {
  /** Every Secret that was read or written, to keep their values out of what is printed. */
  readonly secrets: Secret[] = [];
  readonly #written = new Map<string, Written>();
  #version = FIRST_VERSION;

  find(kind: Kind, ref: ObjectRef): Written | undefined {
    return this.#written.get(identityOf(kind, ref));
  }

  saw(kind: Kind, object: KubeObject | undefined): void {
    if (object && resourceName(kind) === resourceName(Secret)) this.secrets.push(object);
  }

  /** Fills in what the server would, and returns the object as it is stored. */
  store<T extends KubeObject>(kind: Kind<T>, before: KubeObject | undefined, draft: T): T {
    const after = cloneJson(draft);
    const { metadata } = after;
    if (!kind.namespaced) delete metadata.namespace;
    const isEdited = !jsonEqual(valueAt(before, ['spec']), valueAt(after, ['spec']));
    Object.assign(metadata, {
      uid: before?.metadata.uid ?? (valueAt(metadata, ['uid']) as string | undefined) ?? randomUUID(),
      creationTimestamp: before?.metadata.creationTimestamp ?? new Date().toISOString(),
      generation: (before?.metadata.generation ?? 0) + Number(isEdited),
      resourceVersion: String(this.#version++),
    });
    if (resourceName(kind) === resourceName(Secret)) encodeStringData(after);
    this.#note(kind, metadata, { before, after });
    return cloneJson(after);
  }

  remove(kind: Kind, before: KubeObject): void {
    this.#note(kind, before.metadata, { before, after: undefined });
  }

  /** The server's list, as it would be after these writes. */
  list<T extends KubeObject>(kind: Kind<T>, listed: readonly T[], selection: Selection): T[] {
    const { namespace, labels = {}, fields = {} } = selection;
    const isSelected = (object: KubeObject): boolean =>
      (!kind.namespaced || !namespace || object.metadata.namespace === namespace) &&
      matchesSelector(labels, object.metadata.labels) &&
      Object.entries(fields).every(([path, value]) => valueAt(object, path.split('.')) === value);
    const written = [...this.#written.values()].flatMap(({ kind: { apiVersion, plural }, after }) =>
      after && apiVersion === kind.apiVersion && plural === kind.plural && isSelected(after) ? [after as T] : [],
    );
    const all = [...listed.filter(({ metadata }) => !this.find(kind, metadata)), ...cloneJson(written)];
    for (const object of all) this.saw(kind, object);
    return all;
  }

  /** What has been written since the last call. */
  take(): Written[] {
    const entries = [...this.#written.values()].filter(({ before, after }) => before !== after);
    const taken = entries.map((entry) => ({ ...entry }));
    for (const entry of entries) entry.before = entry.after;
    return taken;
  }

  #note(kind: Kind, ref: ObjectRef, { before, after }: Omit<Written, 'kind'>): void {
    const earlier = this.find(kind, ref);
    this.#written.set(identityOf(kind, ref), { kind, before: earlier ? earlier.before : before, after });
    this.saw(kind, after);
  }
}

function identityOf(kind: Kind, { namespace, name }: ObjectRef): string {
  return `${resourceName(kind)} ${keyOf({ namespace: kind.namespaced ? namespace : undefined, name })}`;
}

function encodeStringData(secret: Secret): void {
  if (secret.stringData) secret.data = { ...secret.data, ...encodeSecretData(secret.stringData) };
  delete secret.stringData;
}
