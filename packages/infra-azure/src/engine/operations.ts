import type { KubeObject } from '@pentad/shared-runtime';
import { tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { StoredOperation } from '../api/fields.ts';
import { addressOf, sameText } from '../arm/id.ts';
import type { Operation } from '../arm/operation.ts';
import type { Wanted } from './resource.ts';

export type Method = 'PUT' | 'PATCH' | 'DELETE';
export type Tracked = KubeObject & {
  status?: {
    ready?: boolean;
    initialization?: object;
    longRunningOperationStates?: StoredOperation[];
  };
};

const dataSchema = z.object({ token: z.object({ asyncURL: z.string().optional(), locURL: z.string().optional() }) });

/** The operations in an object's status, in the form that the Go provider gave them. */
export class Operations {
  readonly #object: Tracked;
  readonly #origin: string;

  constructor(object: Tracked, origin: string) {
    this.#object = object;
    this.#origin = origin;
  }

  /** One that cannot be read, or points away from Azure, is dropped: the resource's own state tells as much. */
  find(wanted: Wanted): (Operation & { method: string }) | undefined {
    const stored = this.#all.find(matching(wanted));
    const operation = stored && decode(stored.data);
    const url = operation?.asyncURL || operation?.locURL;
    if (stored && url && URL.parse(url)?.origin === this.#origin) return { ...operation, method: stored.type };
    if (stored) this.remove(wanted);
    return undefined;
  }

  add(wanted: Wanted, method: Method, operation: Operation): void {
    const { name, group } = addressOf(wanted.id);
    const token = { ...operation, origURL: this.#origin + wanted.id, method, state: 'InProgress' };
    const json = JSON.stringify({ type: wanted.type.armType, token });
    const data = Buffer.from(json).toString('base64').replaceAll('+', '-').replaceAll('/', '_');
    this.#set([...this.#all, { type: method, serviceName: wanted.type.serviceName, name, resourceGroup: group, data }]);
  }

  remove(wanted: Wanted): void {
    const isFor = matching(wanted);
    this.#set(this.#all.filter((each) => !isFor(each)));
  }

  get count(): number {
    return this.#all.length;
  }

  clear(): void {
    this.#set([]);
  }

  get #all(): StoredOperation[] {
    return this.#object.status?.longRunningOperationStates ?? [];
  }

  #set(all: StoredOperation[]): void {
    if (all.length === this.#all.length) return;
    (this.#object.status ??= {}).longRunningOperationStates = all.length > 0 ? all : undefined;
  }
}

function matching({ type, id }: Wanted): (stored: StoredOperation) => boolean {
  const { name, group } = addressOf(id);
  return (stored) =>
    stored.serviceName === type.serviceName &&
    sameText(stored.name, name) &&
    (!stored.resourceGroup || sameText(stored.resourceGroup, group));
}

function decode(data: string): Operation | undefined {
  return dataSchema.safeParse(tryParseJson(Buffer.from(data, 'base64url').toString())).data?.token;
}
