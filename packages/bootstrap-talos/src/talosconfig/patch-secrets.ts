import {
  beside,
  secretText,
  Stalled,
  Waiting,
  type KubeObject,
  type ObjectRef,
  type Secret,
} from '@pentad/shared-runtime';
import { isControlPlaneMachine } from '@pentad/shared-runtime/cluster-api';
import { MIB } from '@pentad/shared-runtime/data';
import { ANNOTATIONS } from '../api/names.ts';
import { machineTypeOf } from '../api/spec.ts';
import { LIMITS } from '../talos/index.ts';
import { DATA_SECRET_CONDITIONS } from './conditions.ts';
import type { Subject } from './subject.ts';

export interface Patch {
  /** Names it in errors. */
  label: string;
  text: string;
}

interface PatchSource {
  name: string;
  /** All keys, in the order of their names, if absent. */
  key?: string;
  namedBy: string;
}

export function splitList(text = ''): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

function sourcesIn(object: KubeObject, annotation: string): PatchSource[] {
  const namedBy = `the annotation ${annotation} of ${object.kind} ${object.metadata.name}`;
  return splitList(object.metadata.annotations?.[annotation]).map((entry) => {
    const [name = '', ...key] = entry.split('/');
    return { name, key: key.length > 0 ? key.join('/') : undefined, namedBy };
  });
}

/** Every Secret that the object's annotations name as a source of patches. */
export function patchSecretNames(object: KubeObject): string[] {
  return [ANNOTATIONS.patchSecrets, ANNOTATIONS.controlPlanePatchSecrets, ANNOTATIONS.workerPatchSecrets]
    .flatMap((annotation) => sourcesIn(object, annotation))
    .map(({ name }) => name);
}

/** From the general to the particular, so that the last word is the config's own. */
function sourcesOf({ config, owner, cluster }: Subject): PatchSource[] {
  const type = machineTypeOf(config.spec);
  const isWorker = type === 'none' ? !isControlPlaneMachine(owner) : type === 'worker';
  return [
    ...sourcesIn(cluster, ANNOTATIONS.patchSecrets),
    ...sourcesIn(cluster, isWorker ? ANNOTATIONS.workerPatchSecrets : ANNOTATIONS.controlPlanePatchSecrets),
    ...sourcesIn(config, ANNOTATIONS.patchSecrets),
  ];
}

export async function readSecretPatches(
  subject: Subject,
  find: (ref: ObjectRef) => Promise<Secret | undefined>,
): Promise<Patch[]> {
  const patches = [];
  let bytes = 0;
  for (const [index, source] of sourcesOf(subject).entries()) {
    if (index === LIMITS.patches) throw tooMuch(source);
    const secret = await find(beside(subject.config, source.name));
    if (!secret) throw missing(`Secret ${source.name}`, source);
    for (const key of source.key === undefined ? Object.keys(secret.data ?? {}).sort() : [source.key]) {
      const text = secretText(secret, key);
      if (text === undefined) throw missing(`the key ${key} in Secret ${source.name}`, source);
      patches.push({ label: `Secret ${source.name}, key ${key}`, text });
      bytes += text.length;
      if (patches.length > LIMITS.patches || bytes > LIMITS.allPatchBytes) throw tooMuch(source);
    }
  }
  return patches;
}

function tooMuch({ namedBy }: PatchSource): Stalled {
  const limit = `${LIMITS.patches} patches or ${LIMITS.allPatchBytes / MIB} MiB`;
  return new Stalled('InvalidConfig', `${namedBy} names more than ${limit}`, { conditions: DATA_SECRET_CONDITIONS });
}

function missing(what: string, { namedBy }: PatchSource): Waiting {
  const options = { conditions: DATA_SECRET_CONDITIONS, severity: 'Warning' } as const;
  return new Waiting('WaitingForPatchSecret', `Waiting for ${what}, which ${namedBy} names`, options);
}
