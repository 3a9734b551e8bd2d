import {
  beside,
  controllerOf,
  controllerReference,
  findOwner,
  isAlreadyExists,
  Machine,
  machineSpecOf,
  refersTo,
  Secret,
  Waiting,
  type Draft,
  type KubeObject,
  type MachinePool,
} from '@pentad/shared-runtime';
import { ANNOTATIONS } from '../api/names.ts';
import { TalosConfig } from '../api/resources.ts';
import { formatContract } from '../talos/index.ts';
import { DATA_SECRET_CONDITIONS } from './conditions.ts';
import type { MachineConfig } from './recipe.ts';
import { draftSecret, isPool, isReady, secretOf, type Scope } from './scope.ts';

/** The name of the data Secret, if there is one that needs no rendering. */
export async function existingDataSecret(scope: Scope): Promise<string | undefined> {
  const { config, owner, lookups } = scope;
  if (isPool(owner)) return existingPoolSecret(scope, owner);
  // A Machine's config is never made twice. After a move or a restore, only the Machine remembers the name.
  const known = (isReady(config) && config.status?.dataSecretName) || owner.spec.bootstrap.dataSecretName;
  if (known) return known;
  const secret = lookups.secrets.informer.get(secretOf(owner, 'data'));
  if (secret && !isFreeFor(config, secret)) throw inUse(secret);
  return secret?.metadata.name;
}

/** A pool's Secret follows the pool's config and version, since machines keep starting from it. */
async function existingPoolSecret(scope: Scope, pool: MachinePool): Promise<string | undefined> {
  const { config, lookups, run } = scope;
  const ref = secretOf(pool, 'data');
  const current = machineSpecOf(pool).bootstrap.configRef?.name;
  if (current !== config.metadata.name) {
    if (isReady(config)) return ref.name;
    const message = `MachinePool ${pool.metadata.name} no longer refers to this TalosConfig`;
    throw new Waiting('Superseded', message, { conditions: DATA_SECRET_CONDITIONS });
  }
  const secret = lookups.secrets.informer.get(ref);
  if (!secret) return undefined;
  if (belongsToAnother(scope, secret)) throw inUse(secret);
  const stamp = secret.metadata.annotations?.[ANNOTATIONS.renderedFor];
  if (stamp !== undefined) return stamp === stampOf(scope) && isFreeFor(config, secret) ? ref.name : undefined;
  if (!isReady(config) && !isFreeFor(config, secret)) return undefined;
  // Taken over as it is. The stamp makes the next change visible.
  const annotations = { [ANNOTATIONS.renderedFor]: stampOf(scope) };
  const adoption = isFreeFor(config, secret) ? {} : { ownerReferences: [controllerReference(config)] };
  const { resourceVersion } = secret.metadata;
  await run.client.patch(Secret, ref, { metadata: { resourceVersion, annotations, ...adoption } });
  return ref.name;
}

export async function writeDataSecret(scope: Scope, machineConfig: MachineConfig): Promise<string> {
  const { config, owner, lookups, run } = scope;
  const ref = secretOf(owner, 'data');
  const draft = draftFor(scope, machineConfig);
  const outdated = isPool(owner) ? lookups.secrets.informer.get(ref) : undefined;
  if (outdated && !belongsToAnother(scope, outdated)) {
    const { resourceVersion } = outdated.metadata;
    await run.client.patch(Secret, ref, { ...draft, metadata: { ...draft.metadata, resourceVersion } });
    return ref.name;
  }
  try {
    await run.client.create(Secret, draft);
  } catch (error) {
    if (!isAlreadyExists(error)) throw error;
    const winner = await run.client.get(Secret, ref);
    if (!isFreeFor(config, winner)) throw inUse(winner);
  }
  return ref.name;
}

function draftFor(scope: Scope, { text, contract }: MachineConfig): Draft<Secret> {
  const { config, owner, cluster } = scope;
  const annotations = {
    ...(contract && { [ANNOTATIONS.talosVersion]: formatContract(contract) }),
    ...(isPool(owner) && { [ANNOTATIONS.renderedFor]: stampOf(scope) }),
  };
  return draftSecret(cluster, { ref: secretOf(owner, 'data'), controller: config, data: { value: text }, annotations });
}

function stampOf({ config, owner }: Scope): string {
  return `${config.metadata.name}@${machineSpecOf(owner).version ?? ''}`;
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
