import {
  beside,
  conflict,
  controllerOf,
  findOwner,
  isAlreadyExists,
  refersTo,
  Secret,
  secretText,
  Stalled,
  Waiting,
  type Draft,
  type KubeObject,
} from '@pentad/shared-runtime';
import { Machine, machineSpecOf, type MachinePool } from '@pentad/shared-runtime/cluster-api';
import { sha256 } from '@pentad/shared-runtime/data';
import { ANNOTATIONS } from '../api/names.ts';
import { TalosConfig } from '../api/resources.ts';
import { formatContract } from '../talos/index.ts';
import { DATA_SECRET_CONDITIONS } from './conditions.ts';
import { makeMachineConfig } from './machine-config.ts';
import { readSecretPatches, type Patch } from './patch-secrets.ts';
import type { MachineConfig } from './recipe.ts';
import type { Scope } from './scope.ts';
import { draftSecret, isGenerated, referenceTo } from './secret-owners.ts';
import { isPool, isReady, secretOf } from './subject.ts';

/** The name of the data Secret, if there is one that needs no rendering. */
export async function existingDataSecret(scope: Scope): Promise<string | undefined> {
  const { config, owner, lookups } = scope;
  if (isPool(owner)) return existingPoolSecret(scope, owner);
  // A Machine's config is never made twice. After a move or a restore, only the Machine remembers the name.
  const known = (isReady(config) && config.status?.dataSecretName) || owner.spec.bootstrap.dataSecretName;
  if (known) return known;
  const secret = lookups.secrets.informer.get(secretOf(owner, 'data'));
  if (secret && !isFreeFor(config, secret)) throw inUse(secret);
  return secret && !isLeftOver(secret) ? secret.metadata.name : undefined;
}

/** A pool's Secret follows the pool's config, version and patch Secrets, since machines keep starting from it. */
async function existingPoolSecret(scope: Scope, pool: MachinePool): Promise<string | undefined> {
  const { config, lookups, run } = scope;
  const ref = secretOf(pool, 'data');
  const { configRef, dataSecretName } = machineSpecOf(pool).bootstrap;
  if (configRef?.name !== config.metadata.name) {
    if (isReady(config)) return ref.name;
    const message = `MachinePool ${pool.metadata.name} no longer refers to this TalosConfig`;
    throw new Waiting('Superseded', message, { conditions: DATA_SECRET_CONDITIONS });
  }
  const secret = lookups.secrets.informer.get(ref);
  if (!secret || (isLeftOver(secret) && !isReady(config) && !dataSecretName)) return undefined;
  if (belongsToAnother(scope, secret)) throw inUse(secret);
  const patches = await secretPatchesOf(scope);
  const stamps = stampsOf(scope, patches);
  const { [ANNOTATIONS.renderedFor]: renderedFor, [ANNOTATIONS.patchDigest]: digest } =
    secret.metadata.annotations ?? {};
  if (renderedFor !== undefined) {
    if (renderedFor !== stamps[ANNOTATIONS.renderedFor] || !isFreeFor(config, secret)) return undefined;
    if (digest !== undefined) return digest === stamps[ANNOTATIONS.patchDigest] ? ref.name : undefined;
  } else if (!isReady(config) && !isFreeFor(config, secret)) return undefined;
  if (patches.length > 0) await requireSameResult(scope, patches);
  // Taken over as it is. The stamps make the next change visible.
  const adoption = isFreeFor(config, secret) ? {} : { ownerReferences: [referenceTo(config)] };
  const { resourceVersion } = secret.metadata;
  await run.client.patch(Secret, ref, { metadata: { resourceVersion, annotations: stamps, ...adoption } });
  return ref.name;
}

/** A Secret from before patch Secrets were followed may lack a change that nobody expects to roll out now. */
async function requireSameResult(scope: Scope, patches: readonly Patch[]): Promise<void> {
  const ref = secretOf(scope.owner, 'data');
  const stored = await scope.run.client.get(Secret, ref);
  if ((await makeMachineConfig(scope, patches)).text === secretText(stored, 'value')) return;
  const message = `Secret ${ref.name} differs from what its patch Secrets give now: delete it to give new machines that`;
  throw new Stalled('PatchesChanged', message, { conditions: DATA_SECRET_CONDITIONS });
}

function secretPatchesOf(scope: Scope): Promise<Patch[]> {
  return readSecretPatches(scope, (ref) => scope.lookups.secrets.find(ref));
}

export async function writeDataSecret(scope: Scope): Promise<string> {
  const { config, owner, lookups, run } = scope;
  const patches = await secretPatchesOf(scope);
  const machineConfig = await makeMachineConfig(scope, patches);
  const ref = secretOf(owner, 'data');
  const draft = draftFor(scope, machineConfig, patches);
  const outdated = lookups.secrets.informer.get(ref);
  if (outdated && (isPool(owner) ? !belongsToAnother(scope, outdated) : isLeftOver(outdated))) {
    const { resourceVersion } = outdated.metadata;
    await run.client.patch(Secret, ref, { ...draft, metadata: { ...draft.metadata, resourceVersion } });
  } else {
    await run.client.create(Secret, draft).catch(async (error: unknown) => {
      if (!isAlreadyExists(error)) throw error;
      const winner = await run.client.get(Secret, ref);
      if (isLeftOver(winner)) throw error;
      if (!isFreeFor(config, winner)) throw inUse(winner);
      // The next run stamps it. Until then a change of the pool would be taken for what the Secret already holds.
      if (isPool(owner)) throw conflict(`the Secret ${ref.name} has only just appeared`);
    });
  }
  for (const message of machineConfig.warnings) run.event({ type: 'Warning', reason: 'ConfigWarning', message });
  return ref.name;
}

function draftFor(scope: Scope, { text, contract }: MachineConfig, patches: readonly Patch[]): Draft<Secret> {
  const { config, owner, cluster } = scope;
  const annotations = {
    ...(contract && { [ANNOTATIONS.talosVersion]: formatContract(contract) }),
    ...(isPool(owner) && stampsOf(scope, patches)),
  };
  return draftSecret(cluster, { ref: secretOf(owner, 'data'), controller: config, data: { value: text }, annotations });
}

/** The patches' content rather than their Secrets' versions, which a restore changes. */
function stampsOf({ config, owner }: Scope, patches: readonly Patch[]): Record<string, string> {
  return {
    [ANNOTATIONS.renderedFor]: `${config.metadata.name}@${machineSpecOf(owner).version ?? ''}`,
    [ANNOTATIONS.patchDigest]: sha256(JSON.stringify(patches.map(({ text }) => text))),
  };
}

/** Made for an earlier machine of this name, and never collected. No machine has started from it under this owner. */
function isLeftOver(secret: KubeObject): boolean {
  return !controllerOf(secret) && isGenerated(secret);
}

function isFreeFor(config: TalosConfig, secret: KubeObject): boolean {
  return (controllerOf(secret)?.uid ?? config.metadata.uid) === config.metadata.uid;
}

/** A pool takes its Secret from its own earlier config, but never from a Machine of the same name or a stranger. */
function belongsToAnother({ lookups }: Scope, secret: KubeObject): boolean {
  const controller = controllerOf(secret);
  if (!controller) return false;
  const config = lookups.configs.get(beside(secret, controller.name));
  return !refersTo(controller, TalosConfig) || (config !== undefined && findOwner(config, Machine) !== undefined);
}

function inUse(secret: KubeObject): Waiting {
  const { kind = 'object', name = '' } = controllerOf(secret) ?? {};
  const message = `Waiting for Secret ${secret.metadata.name} to go: it belongs to another ${kind}, ${name}`;
  return new Waiting('DataSecretInUse', message, { conditions: DATA_SECRET_CONDITIONS, severity: 'Warning' });
}
