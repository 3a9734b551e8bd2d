import { refersTo, type Kind } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import { controllerReference } from '../api/owners.ts';
import { describeError } from '../base/errors.ts';
import { isJsonObject, isList, tryParseJson, valueAt, type JsonObject } from '../base/json.ts';
import { apiErrorOf, isKindNotServed, lacksRight } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { Cluster, Machine, MachinePool } from '../cluster-api/kinds.ts';
import { CLUSTER_NAME_LABEL } from '../cluster-api/names.ts';
import { applyMergePatch, createMergePatch } from '../patch/merge-patch.ts';
import { changeOf, describeObject, LAST_APPLIED, type PlannedChange } from './change.ts';
import type { UserManifest } from './manifests.ts';

/** An object as it is, and as it would be stored if its manifest were applied. */
export interface Proposal {
  kind: Kind;
  before: KubeObject | undefined;
  after: KubeObject;
}

export interface Proposals {
  /** Those that differ from what is stored. */
  proposals: Proposal[];
  /** The same for people, and each manifest that is refused or cannot be judged. */
  changes: PlannedChange[];
}

const AT_ONCE = 8;
const CHILDREN = [['infrastructureRef'], ['controlPlaneRef'], ['bootstrap', 'configRef']];

/** Has the API server default and admit each manifest, in a dry run. `namespace` is for those that name none. */
export async function propose(
  client: Client,
  manifests: readonly UserManifest[],
  namespace: string,
): Promise<Proposals> {
  const result: Proposals = { proposals: [], changes: [] };
  const newNamespaces = manifests.filter(({ kind }) => kind === 'Namespace').map(({ metadata }) => metadata.name);
  const queue = manifests.values();
  const work = async (): Promise<void> => {
    for (let next = queue.next(); !next.done; next = queue.next()) {
      const manifest = next.value;
      try {
        const proposal = await proposeOne(client, manifest, { namespace, newNamespaces });
        const change = changeOf(proposal);
        if (!change) continue;
        result.proposals.push(proposal);
        result.changes.push(change);
      } catch (error) {
        const refusal = apiErrorOf(error);
        if (!refusal || refusal.code === 401) throw error;
        const action = isKindNotServed(error) || lacksRight(error) || refusal.code >= 500 ? 'unknown' : 'refuse';
        // The server may quote a value.
        const reason =
          manifest.kind === 'Secret' && refusal.code !== 403
            ? `The API server says ${refusal.reason}`
            : describeError(error);
        result.changes.push({ action, target: describeObject(manifest), reason });
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return result;
}

async function proposeOne(
  client: Client,
  manifest: UserManifest,
  { namespace, newNamespaces }: { namespace: string; newNamespaces: readonly string[] },
): Promise<Proposal> {
  const kind = await client.discover(manifest);
  const metadata = {
    ...manifest.metadata,
    namespace: kind.namespaced ? (manifest.metadata.namespace ?? namespace) : undefined,
  };
  const draft = { ...manifest, metadata };
  const before = await client.find(kind, metadata);
  const lastApplied = tryParseJson(before?.metadata.annotations?.[LAST_APPLIED] ?? '');
  // Whoever applied it before also removes the fields that the manifest has lost.
  const fieldManager = applierOf(before);
  if (!fieldManager && isJsonObject(lastApplied)) {
    const patch = withRemovals(createMergePatch(lastApplied, draft) ?? {}, draft);
    return {
      kind,
      before,
      after: await client.patch(kind, { namespace: metadata.namespace, name: metadata.name, dryRun: true }, patch),
    };
  }
  try {
    return {
      kind,
      before,
      after: await client.apply(kind, draft, { fieldManager: fieldManager ?? 'kubectl', dryRun: true }),
    };
  } catch (error) {
    const { kind: missing, name = '' } = apiErrorOf(error)?.details ?? {};
    if (missing !== 'namespaces' || !newNamespaces.includes(name)) throw error;
    // Its namespace comes with it. Any other gives the same defaults.
    const elsewhere = await client.create(
      kind,
      { ...draft, metadata: { ...metadata, namespace: 'default' } },
      { dryRun: true },
    );
    return { kind, before, after: applyMergePatch(elsewhere, { metadata: { namespace: name } }) as KubeObject };
  }
}

function applierOf(object: KubeObject | undefined): string | undefined {
  const entries = valueAt(object, ['metadata', 'managedFields']);
  const appliers = (isList(entries) ? entries : [])
    .filter(isJsonObject)
    .filter(({ operation, subresource }) => operation === 'Apply' && !subresource);
  // A controller may apply a label or two as well.
  const [largest] = appliers.sort((a, b) => JSON.stringify(b.fieldsV1).length - JSON.stringify(a.fieldsV1).length);
  return typeof largest?.manager === 'string' ? largest.manager : undefined;
}

/** The whole manifest, and the nulls of the patch. kubectl notes an empty map of annotations, whose removal is not meant. */
function withRemovals(patch: JsonObject, manifest: JsonObject): JsonObject {
  const merged = { ...manifest };
  for (const [key, value] of Object.entries(patch)) {
    const wanted = manifest[key];
    if (value === null && key !== 'annotations') merged[key] = null;
    else if (isJsonObject(value) && isJsonObject(wanted)) merged[key] = withRemovals(value, wanted);
  }
  return merged;
}

/** Does what Cluster API core would: makes the object that refers to a new one its owner. */
export function withOwner(object: KubeObject, all: readonly KubeObject[]): KubeObject {
  const { namespace, name, ownerReferences, labels } = object.metadata;
  const type = { group: object.apiVersion.replace(/\/.*/, ''), kind: object.kind };
  const specOf = (owner: KubeObject): unknown =>
    valueAt(owner, ['spec', 'template', 'spec']) ?? valueAt(owner, ['spec']);
  const owner = all
    .filter(
      (each) =>
        each.metadata.namespace === namespace && [Cluster, Machine, MachinePool].some((kind) => refersTo(each, kind)),
    )
    .find((each) =>
      CHILDREN.map((path) => valueAt(specOf(each), path)).some(
        (ref) => isJsonObject(ref) && ref.name === name && refersTo(ref, type),
      ),
    );
  if (!owner || ownerReferences?.length) return object;
  const cluster = valueAt(owner, ['spec', 'clusterName']);
  const label = { [CLUSTER_NAME_LABEL]: typeof cluster === 'string' ? cluster : owner.metadata.name };
  return {
    ...object,
    metadata: { ...object.metadata, labels: { ...labels, ...label }, ownerReferences: [controllerReference(owner)] },
  };
}
