import {
  beside,
  controllerOf,
  decodeSecretData,
  encodeSecretData,
  Failure,
  findOwner,
  isOwnedBy,
  ownerReference,
  Secret,
  type Client,
  type OwnerReference,
} from '@pentad/shared-runtime';
import { jsonEqual } from '@pentad/shared-runtime/data';
import { parseExactJson } from '../api/exact-json.ts';
import { formerKeys, parseRenaming, TYPE_SUFFIX } from '../api/keys.ts';
import { OUTPUTS_OF, REASON } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import type { Published } from '../protocol/messages.ts';
import { goJson } from '../template/values.ts';
import type { State } from '../tofu/state.ts';

type OutputData = Record<string, string>;
type Target = NonNullable<Terraform['spec']['writeOutputsToSecret']>;

/** As the value stands in the CLI's `output -json`, two levels deep. */
function asTheCliWrites(value: unknown): string {
  return goJson(value, 2).replaceAll('\n', '\n    ');
}

function missingOutputs(outputs: State['outputs'], { outputs: wanted = [] }: Target): string[] {
  return wanted.map((entry) => parseRenaming(entry).from).filter((name) => !Object.hasOwn(outputs, name));
}

function outputData(outputs: State['outputs'], { outputs: wanted = [] }: Target): OutputData {
  const entries = (wanted.length > 0 ? wanted : Object.keys(outputs)).map(parseRenaming).flatMap(({ from, to }) => {
    const { value, type } = outputs[from] ?? {};
    if (typeof value === 'string') return [[to, value] as const];
    return [[to, asTheCliWrites(value)] as const, [to + TYPE_SUFFIX, asTheCliWrites(type)] as const];
  });
  return Object.fromEntries(entries);
}

/** Typed values are compared as JSON, so that a difference in layout causes no write. */
function sameOutputs(stored: OutputData, wanted: OutputData): boolean {
  const meaning = (data: OutputData): unknown =>
    Object.fromEntries(
      Object.entries(data).map(([key, text]) => {
        const isJson = key.endsWith(TYPE_SUFFIX) || Object.hasOwn(data, key + TYPE_SUFFIX);
        return [key, isJson ? parseExactJson(text) : text];
      }),
    );
  try {
    return jsonEqual(stored, wanted) || jsonEqual(meaning(stored), meaning(wanted));
  } catch {
    return false;
  }
}

export async function publishOutputs(
  client: Client,
  object: Terraform,
  { outputs, planPending }: { outputs: State['outputs']; planPending: boolean },
): Promise<Pick<Published, 'secretVersion' | 'outputs' | 'outputKeys'>> {
  const { writeOutputsToSecret: target, destroy, healthChecks = [] } = object.spec;
  const nothing = { secretVersion: '', outputs: {}, outputKeys: [] };
  if (!target || destroy) return nothing;
  if (Object.keys(outputs).length === 0) {
    const isStale =
      !planPending && formerKeys(object).length > 0 && (await client.find(Secret, beside(object, target.name)));
    return isStale
      ? { ...nothing, secretVersion: (await writeOutputs(client, object, {})).metadata.resourceVersion }
      : nothing;
  }
  const missing = missingOutputs(outputs, target);
  if (missing.length > 0 && planPending) return nothing;
  if (missing.length > 0) {
    throw new Failure(REASON.outputsWritingFailed, `The module has no output called ${missing.join(' or ')}`);
  }
  const data = outputData(outputs, target);
  const { metadata } = await writeOutputs(client, object, data);
  return {
    secretVersion: metadata.resourceVersion,
    outputs: healthChecks.length > 0 ? data : {},
    outputKeys: Object.keys(data).sort(),
  };
}

/** Changes only the keys that are ours, and only if they differ. */
async function writeOutputs(client: Client, object: Terraform, data: OutputData): Promise<Secret> {
  const { name = '', labels, annotations } = object.spec.writeOutputsToSecret ?? {};
  const ref = beside(object, name);
  const existing = await client.find(Secret, ref);
  if (!existing) {
    const marked = { ...annotations, [OUTPUTS_OF]: object.metadata.name };
    const metadata = { ...ref, labels, annotations: marked, ownerReferences: [controlledBy(object)] };
    return client.create(Secret, { metadata, type: 'Opaque', data: encodeSecretData(data) });
  }
  const former = new Set(formerKeys(object));
  const isOurs = ([key]: [string, string]): boolean => former.has(key) || Object.hasOwn(data, key);
  const stored = Object.fromEntries(Object.entries(decodeSecretData(existing)).filter(isOurs));
  const others = Object.fromEntries(Object.entries(existing.data ?? {}).filter((entry) => !isOurs(entry)));
  const updated: Secret = {
    ...existing,
    metadata: {
      ...existing.metadata,
      ...(labels && { labels: { ...existing.metadata.labels, ...labels } }),
      ...(annotations && { annotations: { ...existing.metadata.annotations, ...annotations } }),
      ownerReferences: ownersOf(existing, object),
    },
    data: sameOutputs(stored, data) ? existing.data : { ...others, ...encodeSecretData(data) },
  };
  if (Object.keys(others).length > 0 && isOwnedBy(updated, object)) disown(updated, object);
  return jsonEqual(existing, updated) ? existing : client.update(Secret, updated);
}

/** A foreground deletion has the garbage collector remove it first, with the keys that are someone else's. */
function disown({ metadata }: Secret, object: Terraform): void {
  const owners = metadata.ownerReferences?.filter(({ uid }) => uid !== object.metadata.uid);
  metadata.ownerReferences = owners?.length ? owners : undefined;
  metadata.annotations = { ...metadata.annotations, [OUTPUTS_OF]: object.metadata.name };
}

function controlledBy(object: Terraform): OwnerReference {
  return { ...ownerReference(object), controller: true };
}

/** Owning a Secret deletes it with the object, so one that someone else made is filled but never adopted. */
function ownersOf(secret: Secret, object: Terraform): OwnerReference[] | undefined {
  const { name, annotations, ownerReferences } = secret.metadata;
  const controller = controllerOf(secret);
  if (controller?.uid === object.metadata.uid) return ownerReferences;
  const namesake = findOwner(secret, Terraform);
  const predecessor = namesake?.name === object.metadata.name ? namesake : undefined;
  if (controller && controller !== predecessor) {
    throw new Error(`the Secret ${name} is controlled by the ${controller.kind} ${controller.name}: use another name`);
  }
  if (!predecessor && annotations?.[OUTPUTS_OF] !== object.metadata.name) return ownerReferences;
  return [...(ownerReferences ?? []).filter((owner) => owner !== predecessor), controlledBy(object)];
}
