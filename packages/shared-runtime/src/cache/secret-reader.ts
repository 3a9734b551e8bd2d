import { Secret } from '../api/builtin.ts';
import { keyOf, type ObjectRef } from '../api/object.ts';
import { freezeJson } from '../base/json.ts';
import { LruMap } from '../base/lru.ts';
import type { Informer } from './informer.ts';

const REMEMBERED = 256;

/**
 * Reads any Secret without caching them all: it watches their metadata, and fetches the data of those that are asked
 * for, once per version. For credentials and settings; read bulky Secrets with the client.
 */
export class SecretReader {
  /** Every Secret's metadata, for watches. */
  readonly informer: Informer;
  readonly #reads = new LruMap<string, { version: string; secret: Promise<Secret | undefined> }>(REMEMBERED);

  constructor(informer: Informer) {
    this.informer = informer;
    informer.subscribe(({ type, object }) => {
      if (type === 'delete') this.#reads.delete(keyOf(object.metadata));
    });
  }

  /** The Secret is frozen. `undefined` is the cache's word, so ask the server before acting on it for good. */
  async find(ref: ObjectRef): Promise<Secret | undefined> {
    const version = this.informer.get(ref)?.metadata.resourceVersion;
    if (version === undefined) return undefined;
    const key = keyOf(ref);
    const known = this.#reads.get(key);
    if (known?.version === version) return known.secret;
    const secret = this.informer.client.find(Secret, ref).then(freezeJson);
    this.#reads.set(key, { version, secret });
    try {
      return await secret;
    } catch (error) {
      this.#reads.delete(key);
      throw error;
    }
  }
}
