import {
  changed,
  holdWhileNeeded,
  isNamespaceTerminating,
  neededBy,
  removeFinalizer,
  watch,
  type KubeObject,
  type Need,
  type Reconciler,
} from '@pentad/shared-runtime';
import { CLEAN_UP_FINALIZER, STATE_FINALIZER } from '../api/names.ts';
import { destroysOnDeletion, podInputsOf, type DataKindName } from '../api/references.ts';
import type { Terraform } from '../api/resources.ts';
import { memoOf } from '../api/state-memo.ts';
import type { Services } from '../services.ts';
import { stateDocumentsOf } from './secrets.ts';

/** A destroy's Pod cannot start without the Secrets and ConfigMaps of its template, such as a cloud's credentials. */
export function podInputsHold({ lookups }: Services, kind: DataKindName): Reconciler<KubeObject> {
  const needs = neededBy(lookups.objects, (object) => (destroysOnDeletion(object) ? podInputsOf(object, kind) : []));
  return holdWhileNeeded({ finalizer: CLEAN_UP_FINALIZER, held: lookups.data[kind], needs: [needs] });
}

/** Keeps a deleted state's Secret until it has been copied to the controller's namespace, and no longer. */
export function stateHold({ lookups, backups }: Services): Reconciler<KubeObject> {
  const secrets = lookups.data.Secret;
  const need: Need = () => ({
    usersOf: (ref) => [secrets.get(ref) ?? []].flat().flatMap((secret) => lookups.stateUsersOf(secret)),
    watch: watch(lookups.objects, (object) => lookups.stateSecretsOf(object), changed<Terraform>(stateDocumentsOf)),
  });
  return {
    ...holdWhileNeeded({ finalizer: STATE_FINALIZER, held: secrets, needs: [need] }),
    name: 'hold-state',
    // A pass adds the finalizer between two commands. At any other time, that write could make the CLI's own fail.
    reconcile({ object: secret }) {
      if (lookups.stateUsersOf(secret).length === 0) removeFinalizer(secret, STATE_FINALIZER);
    },
    finalizer: {
      name: STATE_FINALIZER,
      deferred: true,
      async cleanup({ object: secret, client }) {
        const users = lookups.stateUsersOf(secret);
        const user = users.find((each) => memoOf(each)?.owned) ?? users[0];
        const memo = user && memoOf(user);
        if (!user || (memo?.resources === 0 && !memo.unfinished)) return;
        // The CLI and the runner delete spare parts and rescued states themselves, once they are outdated.
        const isRoutine = /^tfrescue-|-part-\d+$/.test(secret.metadata.name);
        if (!isRoutine || (await isNamespaceTerminating(client, secret))) await backups.save(user, secret.metadata);
      },
    },
  };
}
