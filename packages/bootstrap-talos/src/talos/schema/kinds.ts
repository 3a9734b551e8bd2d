import { flag, text } from './common.ts';
import { kubernetesKinds } from './kubernetes-kinds.ts';
import { cluster } from './main-cluster.ts';
import { machine } from './main-machine.ts';
import { networkKinds } from './network-kinds.ts';
import { storageKinds } from './storage-kinds.ts';
import { systemKinds } from './system-kinds.ts';
import { always, object, type ObjectType } from './types.ts';

export const API_VERSION = 'v1alpha1';

export const MAIN_DOCUMENT = object({ version: always(text), debug: flag, persist: flag, machine, cluster });

/** Only the identity of a kind that is newer than this list is known. */
export const UNKNOWN_KIND = object({ apiVersion: text, kind: text, name: text });

export const KINDS: ReadonlyMap<string, ObjectType> = new Map(
  Object.entries({ ...networkKinds, ...storageKinds, ...kubernetesKinds, ...systemKinds }).map(([kind, fields]) => [
    kind,
    object({ apiVersion: text, kind: text, ...fields }),
  ]),
);
