import { Namespace } from '../api/builtin.ts';
import { hasFinalizer, isDeleting, keyOf, removeFinalizer, type KubeObject, type ObjectRef } from '../api/object.ts';
import { indexByReference } from '../cache/indexes.ts';
import type { Informer } from '../cache/informer.ts';
import type { Client } from '../client/client.ts';
import { Waiting } from '../controller/errors.ts';
import type { Reconciler } from '../controller/reconciler.ts';
import { changed, watch, type Watch } from '../controller/watches.ts';

/** One kind of object whose clean-up needs others. Make it with `neededBy`. */
export type Need = (index: string) => { usersOf(held: ObjectRef): KubeObject[]; watch: Watch };

/** Declares what each of these objects needs for its clean-up. `needs` may read nothing but the object. */
export function neededBy<T extends KubeObject>(users: Informer<T>, needs: (user: T) => readonly ObjectRef[]): Need {
  return (index) => ({
    usersOf: indexByReference(users, index, needs),
    watch: watch(users, needs, changed(needs)),
  });
}

export interface HoldOptions {
  /** Such as `infra-azure.pentad/clean-up`. The migration guide's way back must remove it. */
  finalizer: string;
  /** The objects to hold. A metadata informer is enough, and the controller needs `patch` on the kind. */
  held: Informer;
  needs: readonly Need[];
}

/**
 * A controller that keeps a finalizer on each object that some clean-up needs, so that it outlives a deleted
 * namespace or a prune of all manifests at once. Pass it to `manager.control`.
 */
export function holdWhileNeeded({ finalizer, held, needs }: HoldOptions): Reconciler<KubeObject> {
  const name = `hold-${held.kind.kind.toLowerCase()}`;
  const sources = needs.map((need, position) => need(`${name}-${position}`));
  const userOf = ({ metadata }: KubeObject): KubeObject | undefined =>
    sources.flatMap((source) => source.usersOf(metadata))[0];
  return {
    name,
    for: held,
    // Every shard sees all users, so they agree.
    watchFilter: false,
    watches: sources.map((source) => source.watch),
    ignore: (object) => !hasFinalizer(object, finalizer) && !userOf(object),
    finalizer: {
      name: finalizer,
      deferred: true,
      cleanup({ object }) {
        const user = userOf(object);
        if (!user) return;
        const needer = `${user.kind} ${keyOf(user.metadata)}`;
        throw new Waiting('NeededForCleanUp', `Kept until ${needer} is gone or no longer refers to it`);
      },
    },
    async reconcile(run) {
      if (userOf(run.object)) await run.addFinalizer();
      else removeFinalizer(run.object, finalizer);
    },
  };
}

/** Nothing can be created in such a namespace, so a message must not advise that. Needs `get` on Namespaces. */
export async function isNamespaceTerminating(client: Client, { metadata }: KubeObject): Promise<boolean> {
  const namespace = await client.find(Namespace, { name: metadata.namespace ?? '' });
  return !namespace || isDeleting(namespace);
}
