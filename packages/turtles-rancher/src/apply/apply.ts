import { setImmediate as yieldToOthers } from 'node:timers/promises';
import {
  ADOPT_ANNOTATION,
  CustomResourceDefinition,
  groupOf,
  isDeleting,
  isKindNotServed,
  isProtected,
  keyOf,
  requireUnprotected,
  Stalled,
  type Client,
  type Kind,
  type KubeObject,
  type Run,
} from '@pentad/shared-runtime';
import { sortedBy } from '@pentad/shared-runtime/data';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { PROVIDER_LABEL } from '../api/names.ts';
import { providerLabel } from '../api/provider-types.ts';
import { CERT_MANAGER_GROUP } from '../render/kinds.ts';
import { describeManifest, isKind, type Manifest } from '../render/manifest.ts';
import { BundleKinds } from './bundle-kinds.ts';
import { digestOf, ownershipOf, takeOverFields } from './fields.ts';
import { findIntact } from './installed.ts';
import { identityOf, saveInventory, type Entry, type Inventory } from './inventory.ts';
import { planChanges, type Observed, type Plan, type Planned } from './plan.ts';
import { findUnwanted, remove } from './prune.ts';
import { rehearse, untilEstablished, write } from './write.ts';

export interface Bundle {
  objects: readonly Manifest[];
  /** A digest of what they were rendered from. */
  inputs: string;
  inventory: Inventory | undefined;
  /** The labels of the other CAPIProviders. */
  otherLabels: readonly string[];
}

/** Makes the cluster match the bundle: writes what differs, prunes what has left it, and records the result. */
export async function applyBundle(run: Run<CAPIProvider>, bundle: Bundle): Promise<void> {
  const { client, object: provider } = run;
  const applied = bundle.inventory?.entries ?? [];
  const kinds = await BundleKinds.resolve(client, bundle.objects);
  const { unchanged, changes, sharedWith } = await plan(run, bundle, kinds);
  const pruning = { provider, applied, keep: new Set(bundle.objects.map(identityOf)) };
  const [doomed] = isProtected(provider) ? await findUnwanted(client, pruning) : [];
  if (doomed) requireUnprotected(provider, `delete ${describeManifest(doomed.live)}, which has left its components`);
  if (applied.some(({ held }) => held) || changes.some(({ live }) => live)) {
    // Something is running, so first find out whether the server takes it all. It cannot judge kinds that are to come.
    for (const change of changes) if (!kinds.isDefinedHere(change.object)) await rehearse(run, change);
  }

  // Recorded first, so that after a failure half-way all of these are written again, or found and removed.
  const coming = changes.map(({ object }) => entryOf(object, providerLabel(provider)));
  const { version } = bundle.inventory ?? {};
  const pending = changes.length > 0 ? { version, entries: byIdentity([...applied, ...coming]) } : bundle.inventory;
  if (pending) await saveInventory(client, provider, { before: bundle.inventory, after: pending });

  const written: Entry[] = [];
  try {
    await writeAll(run, changes, written);
  } catch (error) {
    // So that the next try does not write again what has landed. If this fails too, it only does more.
    const after = { version, entries: byIdentity([...applied, ...coming, ...written]) };
    await saveInventory(client, provider, { before: pending, after }).catch(() => undefined);
    throw error;
  }
  await remove(client, await findUnwanted(client, pruning));
  const entries = byIdentity([...unchanged, ...written]);
  const after = { inputs: bundle.inputs, version: provider.spec.version, entries, sharedWith };
  await saveInventory(client, provider, { before: pending, after });
}

/** Puts back those objects that have drifted and still render exactly as they were applied. It prunes nothing. */
export async function restoreBundle(
  run: Run<CAPIProvider>,
  bundle: Omit<Bundle, 'inputs'> & { inventory: Inventory },
): Promise<void> {
  const { inventory } = bundle;
  const sent = new Set(inventory.entries.map((entry) => entry.sent));
  const objects = [];
  for (const object of bundle.objects) {
    if (sent.has(digestOf(object))) objects.push(object);
    await yieldToOthers();
  }
  const { changes } = await plan(run, { ...bundle, objects }, await BundleKinds.resolve(run.client, objects));
  const entries = [...inventory.entries];
  await writeAll(run, changes, entries);
  const after = { ...inventory, entries: byIdentity(entries) };
  await saveInventory(run.client, run.object, { before: inventory, after });
}

/** CRDs go first. Adds to `written` as it goes, so that a failure leaves what was done. */
async function writeAll(run: Run<CAPIProvider>, changes: readonly Planned[], written: Entry[]): Promise<void> {
  const isCrd = ({ object }: Planned): boolean => isKind(object, CustomResourceDefinition);
  const send = async (batch: Planned[]): Promise<void> => {
    for (const change of batch) {
      if (change.live) await takeOverFields(run.client, change.kind, change.live);
      const held = ownershipOf(await write(run, change));
      written.push({ ...entryOf(change.object, providerLabel(run.object)), sent: change.sent, held });
    }
  };
  await send(changes.filter(isCrd));
  for (const { object } of changes.filter(isCrd)) await untilEstablished(run, object.metadata.name);
  await send(changes.filter((change) => !isCrd(change)).sort((a, b) => rank(a.object) - rank(b.object)));
}

/** Sorted, and with the last of any that repeat. */
function byIdentity(entries: readonly Entry[]): Entry[] {
  const distinct = new Map(entries.map((entry) => [identityOf(entry), entry]));
  return sortedBy(distinct, ([key]) => key).map(([, entry]) => entry);
}

/** Certificates go early, since a Pod cannot start without their Secrets. */
const rank = ({ apiVersion }: Manifest): number => (groupOf(apiVersion) === CERT_MANAGER_GROUP ? 0 : 1);

function entryOf({ apiVersion, kind, metadata: { name } }: Manifest, label: string): Entry {
  return { apiVersion, kind, name, label };
}

/** Only reads. */
async function plan(run: Run<CAPIProvider>, bundle: Omit<Bundle, 'inputs'>, kinds: BundleKinds): Promise<Plan> {
  const { client, object: provider } = run;
  const entries = new Map(bundle.inventory?.entries.map((entry) => [identityOf(entry), entry]));
  const intact = await findIntact(client, provider.metadata.namespace, [...entries.values()]);
  const observed: Observed[] = [];
  // Of two objects with one name the later wins, which lets additional manifests replace a component.
  for (const [identity, object] of new Map(bundle.objects.map((each) => [identityOf(each), each]))) {
    const [kind, sent, entry] = [kinds.of(object), digestOf(object), entries.get(identity)];
    const isIntact = entry?.sent === sent && intact.has(identity);
    observed.push({
      object,
      kind,
      sent,
      entry,
      isIntact,
      live: isIntact ? undefined : await findLive(client, kind, object),
    });
    await yieldToOthers();
  }
  const { uid, annotations } = provider.metadata;
  const claimant = { label: providerLabel(provider), adopting: annotations?.[ADOPT_ANNOTATION] === uid };
  const planned = planChanges(observed, { ...claimant, otherLabels: bundle.otherLabels });
  if (planned.foreign[0]) throw refusal(provider, planned.foreign[0]);
  const leaving = planned.changes.find(({ live }) => live && isDeleting(live));
  if (leaving) throw new Error(`${describeManifest(leaving.object)} is being deleted, and comes back once it is gone`);
  return planned;
}

function refusal({ metadata }: CAPIProvider, live: KubeObject): Stalled {
  const holder = live.metadata.labels?.[PROVIDER_LABEL];
  const problem = `${live.kind} ${keyOf(live.metadata)} ${holder ? `belongs to ${holder}` : 'was not made by this provider'}`;
  const command = `kubectl annotate capiprovider/${metadata.name} -n ${metadata.namespace ?? ''} ${ADOPT_ANNOTATION}=${metadata.uid}`;
  return new Stalled('OwnedElsewhere', `${problem}, and is left alone: delete it, or take it over with \`${command}\``);
}

/** A CRD is large, and only its metadata is needed. */
async function findLive(client: Client, kind: Kind, { metadata }: Manifest): Promise<KubeObject | undefined> {
  try {
    const live = await client.find(kind, metadata);
    if (!live || !isKind(live, CustomResourceDefinition)) return live;
    return { apiVersion: live.apiVersion, kind: live.kind, metadata: live.metadata };
  } catch (error) {
    if (isKindNotServed(error)) return undefined;
    throw error;
  }
}
