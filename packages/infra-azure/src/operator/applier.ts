import {
  annotate,
  beside,
  controllerOf,
  controllerReference,
  findCondition,
  groupOf,
  isDeleting,
  isKindNotServed,
  isOwnedBy,
  isProtected,
  refersTo,
  Waiting,
  type Condition,
  type Kind,
  type KubeObject,
  type Manager,
  type ObjectRef,
  type Run,
  type Watch,
} from '@pentad/shared-runtime';
import { isList, sha256, valueAt } from '@pentad/shared-runtime/data';
import { covers } from '../aks/updates.ts';
import { MODEL_ANNOTATION, OWNED_KINDS_ANNOTATION } from '../api/names.ts';
import type { ResourceStatus } from '../api/operator-resources.ts';
import { POLICY_ANNOTATION } from '../cluster/service-operator.ts';
import { listed } from '../engine/report.ts';
import type { Manifest } from './manifests.ts';

/** The Go provider's name, so that a field which the spec drops is removed whoever applied it. */
const FIELD_MANAGER = 'capz-manager';
const OPERATOR_RECHECK_MS = 60_000;

export type Holder = KubeObject & { status?: { resources?: ResourceStatus[] } };

type Type = Pick<Manifest, 'apiVersion' | 'kind'>;

/** Keeps one kind's embedded objects applied, and watches their kinds. */
export class Applier {
  readonly #manager: Manager;
  readonly #holder: Kind;
  readonly #watched = new Set<string>();
  #wake: (ref: ObjectRef) => void = () => undefined;

  constructor(manager: Manager, holder: Kind) {
    this.#manager = manager;
    this.#holder = holder;
  }

  readonly changes: Watch = (enqueue) => {
    this.#wake = (ref) => enqueue(ref, 'normal');
  };

  /** Applies them and deletes those that the spec has dropped. Gives them as they are stored, once all are ready. */
  async converge(run: Run<Holder>, manifests: readonly Manifest[]): Promise<Map<Manifest, KubeObject>> {
    const { object: holder } = run;
    run.ownership.requireConfirmed('apply its resources');
    // Recorded first, or an object whose manifest is dropped right after would never be found again.
    record(holder, [...recorded(holder), ...manifests]);
    await run.flush();
    const stored = new Map<Manifest, KubeObject>();
    for (const manifest of manifests)
      stored.set(manifest, await this.#apply(run, manifest, isProtected(holder) ? 'detach-on-delete' : undefined));
    const dropped = await this.#deleteOthers(run, manifests);
    record(holder, [...manifests, ...dropped]);
    (holder.status ??= {}).resources = [...stored.values()].map((each) => {
      const [group = '', version = ''] = each.apiVersion.split('/');
      return { resource: { group, version, kind: each.kind, name: each.metadata.name }, ready: !problemOf(each) };
    });
    const waits = [...stored.values()].flatMap((each) => problemOf(each) ?? []);
    const severity = waits.some((each) => each.isError) ? 'Warning' : 'Info';
    if (waits.length > 0)
      throw new Waiting(
        'WaitingForResources',
        listed(
          waits.map(({ text }) => text),
          '. ',
        ),
        { severity },
      );
    run.ownership.adopted();
    return stored;
  }

  /** Stops the operator's work on what exists, for a pause. The next apply takes that back. */
  async skip(run: Run<Holder>): Promise<void> {
    for (const { kind, object } of await this.#controlled(run)) {
      if (object.metadata.annotations?.[POLICY_ANNOTATION] === 'skip') continue;
      const annotations = { [POLICY_ANNOTATION]: 'skip', [MODEL_ANNOTATION]: PAUSED };
      await run.client.patch(kind, { ...object.metadata, fieldManager: FIELD_MANAGER }, { metadata: { annotations } });
    }
  }

  /** Throws until all are gone. */
  async deleteAll(run: Run<Holder>): Promise<void> {
    const left = await this.#deleteOthers(run, []);
    if (left.length === 0) return;
    const names = left.map(({ kind, metadata }) => `${kind} ${metadata.name}`);
    throw new Waiting('Deleting', `Waiting for Azure Service Operator to delete ${listed(names)}`, {
      retryAfterMs: OPERATOR_RECHECK_MS,
    });
  }

  async #apply(run: Run<Holder>, manifest: Manifest, policy: string | undefined): Promise<KubeObject> {
    const { object: holder, client } = run;
    const kind = await this.#kindOf(run, manifest);
    if (!kind) {
      const message = `The cluster does not serve ${manifest.kind} in ${manifest.apiVersion}: install Azure Service Operator with that CRD`;
      throw new Waiting('ServiceOperatorMissing', message, { severity: 'Warning', retryAfterMs: OPERATOR_RECHECK_MS });
    }
    const ref = beside(holder, manifest.metadata.name);
    const live = await client.find(kind, ref);
    const controller = live && controllerOf(live);
    if (
      controller &&
      !(controller.kind === holder.kind && controller.name === holder.metadata.name) &&
      !run.ownership.adopting
    ) {
      throw run.ownership.refusal(
        `The ${kind.kind} ${ref.name}, which ${controller.kind} ${controller.name} controls,`,
        'NameTaken',
      );
    }
    const annotations: Record<string, string> = {
      ...(policy && { [POLICY_ANNOTATION]: policy }),
      ...manifest.metadata.annotations,
    };
    const draft = {
      ...manifest,
      metadata: { ...manifest.metadata, ...ref, annotations, ownerReferences: [controllerReference(holder)] },
    };
    const hash = sha256(JSON.stringify(draft)).slice(0, 16);
    const last = live?.metadata.annotations?.[MODEL_ANNOTATION];
    if (live && last === hash && isOwnedBy(live, holder) && covers(valueAt(live, ['spec']), manifest.spec)) return live;
    if (live && last === PAUSED) {
      const restored = { [POLICY_ANNOTATION]: annotations[POLICY_ANNOTATION] ?? null };
      await client.patch(kind, { ...ref, fieldManager: FIELD_MANAGER }, { metadata: { annotations: restored } });
    }
    annotations[MODEL_ANNOTATION] = hash;
    return client.apply(kind, draft, { fieldManager: FIELD_MANAGER });
  }

  /** By group, kind and name. A version is no difference, and a mistake here deletes the resource in Azure. */
  async #deleteOthers(run: Run<Holder>, keep: readonly Manifest[]): Promise<KubeObject[]> {
    const others = (await this.#controlled(run)).filter(
      ({ kind, object }) => !keep.some((each) => refersTo(each, kind) && each.metadata.name === object.metadata.name),
    );
    for (const { kind, object } of others) {
      if (!isDeleting(object)) await run.client.delete(kind, object.metadata, { uid: object.metadata.uid });
    }
    return others.map(({ object }) => object);
  }

  async #controlled(run: Run<Holder>): Promise<{ kind: Kind; object: KubeObject }[]> {
    const { object: holder, client } = run;
    const found = new Map<string, { kind: Kind; object: KubeObject }>();
    for (const type of recorded(holder)) {
      const kind = await this.#kindOf(run, type);
      for (const object of kind
        ? await client.list(kind, { namespace: holder.metadata.namespace, metadataOnly: true })
        : []) {
        if (kind && controllerOf(object)?.uid === holder.metadata.uid)
          found.set(object.metadata.uid, { kind, object: { ...object, ...type } });
      }
    }
    return [...found.values()];
  }

  /** Nothing if the cluster does not serve it. */
  async #kindOf({ client }: Run<Holder>, { apiVersion, kind: name }: Type): Promise<Kind | undefined> {
    const kind = await client.discover({ apiVersion, kind: name }).catch((error: unknown) => {
      if (!isKindNotServed(error)) throw error;
    });
    if (!kind) return undefined;
    if (!this.#watched.has(`${name} ${apiVersion}`)) {
      this.#watched.add(`${name} ${apiVersion}`);
      this.#manager.metadataInformer(kind, { optional: true }).subscribe(({ object }) => {
        const owner = controllerOf(object);
        if (owner && refersTo(owner, this.#holder)) this.#wake(beside(object, owner.name));
      });
    }
    return kind;
  }
}

/** In place of the hash, on an object whose policy we have set to `skip`. */
const PAUSED = 'paused';

function recorded({ metadata }: KubeObject): Type[] {
  return (metadata.annotations?.[OWNED_KINDS_ANNOTATION] ?? '').split(';').flatMap((entry) => {
    const [, kind, version, group] = /^(\w+)\.(\w+)\.([\w.-]+\.azure\.com)$/.exec(entry) ?? [];
    return kind ? [{ kind, apiVersion: `${group ?? ''}/${version ?? ''}` }] : [];
  });
}

function record(holder: KubeObject, types: readonly Type[]): void {
  const entries = types.map(
    ({ kind, apiVersion }) => `${kind}.${apiVersion.split('/')[1] ?? ''}.${groupOf(apiVersion)}`,
  );
  annotate(holder, OWNED_KINDS_ANNOTATION, [...new Set(entries)].sort().join(';') || undefined);
}

function problemOf(object: KubeObject): { text: string; isError: boolean } | undefined {
  const conditions = valueAt(object, ['status', 'conditions']);
  const ready = findCondition(isList(conditions) ? (conditions as Condition[]) : [], 'Ready');
  const isCurrent = ready?.observedGeneration === object.metadata.generation;
  if (isCurrent && ready?.status === 'True') return undefined;
  const said = (isCurrent && (ready?.message ?? ready?.reason)) || 'waiting for Azure Service Operator';
  return {
    text: `${object.kind} ${object.metadata.name}: ${said}`,
    isError: isCurrent && /^(Error|Warning)$/.test(ready?.severity ?? ''),
  };
}
