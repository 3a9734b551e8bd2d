import {
  hasLabel,
  isDeleting,
  keyOf,
  Secret,
  type Client,
  type KubeObject,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { sha256, tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { GROUP } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { HOLDER_LABEL, holderLabels } from './claims.ts';

const ORIGIN = `${GROUP}/backup-of`;
const HOLDER = `${GROUP}/backup-for`;

const strings = z.record(z.string(), z.string()).optional();
const originSchema = z.object({ namespace: z.string(), name: z.string(), labels: strings, annotations: strings });

interface Holder {
  metadata: ObjectRef;
}

/** A Secret as it was, and the name of the object that had it. */
interface Original {
  metadata: z.output<typeof originSchema>;
  data: Secret['data'];
  holder: string;
}

/** Copies of state Secrets in the controller's namespace, where the deletion of a tenant's does not reach them. */
export class Backups {
  readonly namespace: string;
  readonly #client: Client;

  constructor(client: Client, namespace: string) {
    this.#client = client;
    this.namespace = namespace;
  }

  /** Returns the copy's key, unless the Secret has gone. */
  async save(object: Terraform, ref: ObjectRef): Promise<string | undefined> {
    const secret = await this.#client.find(Secret, ref);
    if (!secret) return undefined;
    const { namespace, name, labels, annotations = {} } = secret.metadata;
    // That one repeats the data, and would not fit.
    delete annotations['kubectl.kubernetes.io/last-applied-configuration'];
    const metadata = {
      namespace: this.namespace,
      name: `tfbackup-${sha256(keyOf(ref)).slice(0, 40)}`,
      labels: holderLabels(object),
      annotations: {
        [ORIGIN]: JSON.stringify({ namespace, name, labels, annotations }),
        [HOLDER]: object.metadata.name,
      },
    };
    await this.#client.apply(Secret, { metadata, data: secret.data });
    return keyOf(metadata);
  }

  async of(object: Terraform): Promise<string[]> {
    return (await this.#list(object)).map(({ metadata }) => keyOf(metadata));
  }

  /** Of one object, or of all. */
  async originals(object?: Holder): Promise<Original[]> {
    const originals = [];
    for (const { copy, origin } of await this.#origins(object)) {
      const { data } = await this.#client.get(Secret, copy);
      originals.push({ metadata: origin, data, holder: copy.annotations?.[HOLDER] ?? '' });
    }
    return originals;
  }

  /** Puts the copies back unless one of their Secrets exists, which is then the later state. Whether it did. */
  async restore(object: Holder): Promise<boolean> {
    const missing = [];
    for (const { copy, origin } of await this.#origins(object)) {
      const existing = await this.#client.find(Secret, origin);
      if (!existing) missing.push({ copy, origin });
      else if (isDeleting(existing) || !/-part-\d+$/.test(origin.name)) return false;
    }
    // The first part goes last, so that a restore that is cut short is taken up again.
    missing.sort((a, b) => b.origin.name.length - a.origin.name.length);
    for (const { copy, origin } of missing) {
      const { data } = await this.#client.get(Secret, copy);
      await this.#client.create(Secret, { metadata: origin, data });
    }
    return missing.length > 0;
  }

  async drop(object: Terraform, except: readonly string[] = []): Promise<void> {
    for (const { metadata } of await this.#list(object)) {
      if (!except.includes(keyOf(metadata))) await this.#client.delete(Secret, metadata, metadata);
    }
  }

  async #origins(
    object: Holder | undefined,
  ): Promise<{ copy: KubeObject['metadata']; origin: Original['metadata'] }[]> {
    return (await this.#list(object)).flatMap(({ metadata: copy }) => {
      const origin = originSchema.safeParse(tryParseJson(copy.annotations?.[ORIGIN] ?? '')).data;
      return origin && (!object || origin.namespace === object.metadata.namespace) ? [{ copy, origin }] : [];
    });
  }

  /** Without their data, since a state has any number of parts. */
  #list(object: Holder | undefined): Promise<KubeObject[]> {
    const labels = object ? { matchLabels: holderLabels(object) } : hasLabel(HOLDER_LABEL);
    return this.#client.list(Secret, { namespace: this.namespace, labels, metadataOnly: true });
  }
}
