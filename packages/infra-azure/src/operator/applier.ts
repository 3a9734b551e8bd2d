import {
  beside,
  changed,
  controllerOf,
  groupOf,
  isProtected,
  requireUnprotected,
  Waiting,
  watch,
  type Kind,
  type KubeObject,
  type Run,
  type Stalled,
  type Watch,
} from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL, indexByCluster } from '@pentad/shared-runtime/cluster-api';
import { cloneJson, setValueAt } from '@pentad/shared-runtime/data';
import { MARK_TAG } from '../api/names.ts';
import { EMBEDDING_KINDS, type ResourceStatus } from '../api/operator-resources.ts';
import { policyOf } from '../cluster/service-operator.ts';
import { Ledger } from '../engine/ledger.ts';
import { listed } from '../engine/report.ts';
import type { Services } from '../services.ts';
import {
  entryOf,
  findingOf,
  hashOf,
  isProbe,
  lastReadinessOf,
  markIn,
  readinessOf,
  standingOf,
  takesTags,
} from './claims.ts';
import { EmbeddedObjects, recordedTypes, recordTypes, type Found } from './embedded.ts';
import type { Manifest } from './manifests.ts';
import { applyManifest, deleteObject, suspend } from './writes.ts';

const OPERATOR_RECHECK_MS = 60_000;

export type Holder = KubeObject & { status?: { resources?: ResourceStatus[] } };

/** How far one manifest has come. */
interface Applied {
  object: KubeObject;
  refusal?: Stalled;
  /** The object that it lies in, which has yet to prove ours. */
  awaited?: string;
}

/** Keeps one kind's embedded objects applied. */
export class Applier {
  readonly watches: Watch[];
  readonly #objects: EmbeddedObjects;
  readonly #requeueMs: number;
  /** The holders of all three kinds in the same Cluster. */
  readonly #relatives: (holder: KubeObject) => KubeObject[];

  constructor({ manager, settings }: Services, kind: Kind) {
    const informers = EMBEDDING_KINDS.map((each) => manager.informer(each));
    const indexes = informers.map((informer) => indexByCluster(informer));
    this.#objects = new EmbeddedObjects(manager, manager.informer(kind));
    this.#requeueMs = settings.requeueMs;
    this.#relatives = (holder) =>
      indexes.flatMap((inCluster) => inCluster(beside(holder, holder.metadata.labels?.[CLUSTER_NAME_LABEL] ?? '')));
    const own = (holder: KubeObject): KubeObject[] => this.#relatives(holder).filter((each) => each.kind === kind.kind);
    this.watches = [this.#objects.changes, ...informers.map((informer) => watch(informer, own, changed(isProtected)))];
  }

  /** A group takes its cluster with it, and a cluster its pools, so one protected holder protects them all. */
  protectors(holder: KubeObject): KubeObject[] {
    return [holder, ...this.#relatives(holder).filter(({ metadata }) => metadata.uid !== holder.metadata.uid)].filter(
      isProtected,
    );
  }

  /** Applies them and deletes those that the spec has dropped. Gives them as they are stored, once all are ready. */
  async converge(run: Run<Holder>, manifests: readonly Manifest[]): Promise<Map<Manifest, KubeObject>> {
    const { object: holder, ownership } = run;
    // Objects that were restored with it would act on the original's resources.
    if (!ownership.confirmed) await this.suspend(run);
    ownership.requireConfirmed('apply its resources');
    // Recorded first, or an object whose manifest is dropped right after would never be found again.
    recordTypes(holder, [...recordedTypes(holder), ...manifests]);
    await run.flush();
    const applied = new Map<Manifest, Applied>();
    for (const manifest of manifests) applied.set(manifest, await this.#apply(run, manifest));
    const all = [...applied.values()];
    (holder.status ??= {}).resources = all.map(statusOf);
    const refusal = all.find((each) => each.refusal)?.refusal;
    if (refusal) throw refusal;
    await this.#prune(run, manifests);

    // The operator never sees a previewed edit, so that is no reason to wait.
    const isSettled = ({ object }: Applied): boolean => !isProbe(object) && lastReadinessOf(object)?.status === 'True';
    const waits = all.filter((each) => !(run.announce && isSettled(each))).flatMap((each) => problemOf(each) ?? []);
    if (waits.length > 0) {
      const texts = waits.map(({ text }) => text);
      throw new Waiting('WaitingForResources', listed(texts, '. '), {
        severity: waits.some((each) => each.isError) ? 'Warning' : 'Info',
        retryAfterMs: all.some((each) => each.awaited) ? this.#requeueMs : undefined,
      });
    }
    ownership.adopted();
    return new Map([...applied].map(([manifest, { object }]) => [manifest, object]));
  }

  async suspend(run: Run<Holder>): Promise<void> {
    for (const found of await this.#objects.of(run)) await suspend(run, found);
  }

  /** Throws until all are gone, but for those of the `spared` kind, which the operator no longer acts on. */
  async deleteAll(run: Run<Holder>, spared?: Kind): Promise<void> {
    const left: Found[] = [];
    for (const found of await this.#objects.of(run)) {
      if (found.kind.kind === spared?.kind) await suspend(run, found);
      else left.push(found);
    }
    for (const found of left) await deleteObject(run, found);
    if (left.length === 0) return;
    throw new Waiting('Deleting', `Waiting for Azure Service Operator to delete ${namesOf(left)}`, {
      retryAfterMs: OPERATOR_RECHECK_MS,
    });
  }

  async #apply(run: Run<Holder>, manifest: Manifest): Promise<Applied> {
    const { object: holder, client, ownership } = run;
    const kind = await this.#requireKind(run, manifest);
    const [ledger, name] = [new Ledger(holder), `${kind.kind} ${manifest.metadata.name}`];
    const claimant = { uid: holder.metadata.uid, ownership, recorded: ledger.has(entryOf(manifest)) };
    let live = await client.find(kind, beside(holder, manifest.metadata.name));
    const standing = standingOf(manifest, live, claimant);
    if (live && standing === 'taken') return refuseTaken(run, { kind, object: live });
    if (standing === 'borrowed') return { object: await applyManifest(run, manifest, { kind, live }) };
    if (standing === 'unproven') {
      const object = (live = await applyManifest(run, manifest, { kind, live, as: 'probe' }));
      const finding = findingOf(manifest, object, claimant);
      if (!finding) return { object };
      if (finding === 'foreign')
        return { object, refusal: ownership.refusal(`The resource of ${name} in Azure`, 'OwnedByAnotherCluster') };
      const awaited = finding === 'absent' ? await unprovenParentOf(run, object) : undefined;
      if (awaited) return { object, awaited };
    }
    ledger.add([entryOf(manifest)]);
    await run.flush();
    // A takeover writes nothing to Azure only to mark.
    const marks = standing === 'unproven' || ownership.adopting || markIn(live, 'spec') !== undefined;
    const marked = cloneJson(manifest);
    if (marks && takesTags(manifest)) setValueAt(marked, ['spec', 'tags', MARK_TAG], ownership.mark);
    const as = this.protectors(holder).length > 0 ? 'detached' : undefined;
    return { object: await applyManifest(run, marked, { kind, live, as }) };
  }

  /** By group, kind and name. A version is no difference, and a mistake here deletes the resource in Azure. */
  async #prune(run: Run<Holder>, manifests: readonly Manifest[]): Promise<void> {
    const { object: holder } = run;
    const kept = new Set(manifests.map(entryOf));
    const dropped = (await this.#objects.of(run)).filter(({ object }) => !kept.has(entryOf(object)));
    for (const each of dropped.length > 0 ? this.protectors(holder) : [])
      requireUnprotected(each, `delete ${namesOf(dropped)}`);
    for (const found of dropped) await deleteObject(run, found);
    const present = [...manifests, ...dropped.map(({ object }) => object)];
    recordTypes(holder, present);
    const [ledger, entries] = [new Ledger(holder), new Set(present.map(entryOf))];
    ledger.remove(ledger.ids.filter((entry) => !entries.has(entry)));
  }

  async #requireKind(run: Run<Holder>, manifest: Manifest): Promise<Kind> {
    const kind = await this.#objects.kindOf(run, manifest);
    if (kind) return kind;
    const message = `The cluster does not serve ${manifest.kind} in ${manifest.apiVersion}: install Azure Service Operator with that CRD`;
    throw new Waiting('ServiceOperatorMissing', message, { severity: 'Warning', retryAfterMs: OPERATOR_RECHECK_MS });
  }
}

const namesOf = (all: readonly Found[]): string =>
  listed(all.map(({ kind, object }) => `${kind.kind} ${object.metadata.name}`));

async function refuseTaken(run: Run<Holder>, found: Found): Promise<Applied> {
  const { object } = found;
  const controller = controllerOf(object);
  // It was copied along with the holder, and would act on the original's resource.
  if (!controller && hashOf(object) !== undefined) await suspend(run, found);
  const whose = controller ? `, which ${controller.kind} ${controller.name} controls,` : '';
  return { object, refusal: run.ownership.refusal(`The ${namesOf([found])}${whose}`, 'NameTaken') };
}

/** Nothing is built in another's group or cluster. The operator makes an object's parent one of its owners. */
async function unprovenParentOf({ client }: Run<Holder>, object: KubeObject): Promise<string | undefined> {
  const parent = object.metadata.ownerReferences?.find(({ apiVersion }) => groupOf(apiVersion).endsWith('.azure.com'));
  if (!parent) return undefined;
  const live = await client.find(await client.discover(parent), beside(object, parent.name));
  return isProbe(live) ? `${parent.kind} ${parent.name}` : undefined;
}

function statusOf(applied: Applied): ResourceStatus {
  const { apiVersion, kind, metadata } = applied.object;
  const [group = '', version = ''] = apiVersion.split('/');
  return { resource: { group, version, kind, name: metadata.name }, ready: !applied.refusal && !problemOf(applied) };
}

function problemOf({ object, awaited }: Applied): { text: string; isError: boolean } | undefined {
  const name = `${object.kind} ${object.metadata.name}`;
  if (awaited) return { text: `${name}: waiting until ${awaited} is known to be this cluster's`, isError: false };
  const ready = readinessOf(object);
  if (ready?.status === 'True') return undefined;
  // What its probe found stays until the operator has begun to build it.
  const news = ready?.reason === 'AzureResourceNotFound' && policyOf(object) !== 'skip' ? undefined : ready;
  const said = (news?.message ?? news?.reason) || 'waiting for Azure Service Operator';
  return { text: `${name}: ${said}`, isError: /^(Error|Warning)$/.test(news?.severity ?? '') };
}
