import type { KubeObject } from '@pentad/shared-runtime';
import * as z from 'zod';
import { LEDGER_ANNOTATION } from '../api/names.ts';
import { readJson, writeJson } from './annotations.ts';

const idsSchema = z.array(z.string());

/**
 * The IDs of what was made for an object, each stored before the write that makes it. It proves ours what cannot
 * carry a tag, and remembers what the spec no longer names. An annotation, because a move loses the status.
 */
export class Ledger {
  readonly #object: KubeObject;
  readonly #ids: Map<string, string>;

  constructor(object: KubeObject) {
    this.#object = object;
    this.#ids = new Map(readJson(object, LEDGER_ANNOTATION, idsSchema)?.map((id) => [id.toLowerCase(), id]));
  }

  get ids(): string[] {
    return [...this.#ids.values()];
  }

  has(id: string): boolean {
    return this.#ids.has(id.toLowerCase());
  }

  add(ids: readonly string[]): void {
    const news = ids.filter((id) => !this.has(id));
    for (const id of news) this.#ids.set(id.toLowerCase(), id);
    if (news.length > 0) this.#store();
  }

  remove(ids: readonly string[]): void {
    if (ids.filter((id) => this.#ids.delete(id.toLowerCase())).length > 0) this.#store();
  }

  #store(): void {
    writeJson(this.#object, LEDGER_ANNOTATION, this.ids.sort());
  }
}
