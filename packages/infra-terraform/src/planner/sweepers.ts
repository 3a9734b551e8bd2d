// Copies have no owner references, as under tofu-controller, so these two remove what has lost its purpose.
import { generationChanged, labelsChanged, watch, type Reconciler } from '@pentad/shared-runtime';
import { resolve, type Terraform } from '../api/resources.ts';
import { GitRepository } from '../flux/sources.ts';
import { isCopy } from './copies.ts';
import { deleteCopy } from './objects.ts';
import type { Planner } from './services.ts';
import { isPlanned } from './settings.ts';

export function copySweeper(planner: Planner): Reconciler<Terraform> {
  const { objects, configMaps } = planner;
  return {
    name: 'branch-planner-copies',
    for: objects,
    when: labelsChanged,
    ignore: (object) => !isCopy(object),
    watches: [
      watch(objects, (primary) => (isCopy(primary) ? [] : planner.copiesOf(primary)), generationChanged),
      watch(configMaps, () => objects.list().filter(isCopy)),
    ],
    async reconcile({ object: copy, client }) {
      const settings = planner.settings();
      if (!planner.primariesOf(copy).some((primary) => isPlanned(primary, settings))) await deleteCopy(client, copy);
    },
  };
}

/** A source is made after its Terraform object, and goes after it. */
export function sourceSweeper(planner: Planner): Reconciler<GitRepository> {
  const { objects, sources } = planner;
  return {
    name: 'branch-planner-sources',
    // A source has its original's labels, and not its Terraform object's.
    watchFilter: false,
    for: sources,
    when: labelsChanged,
    ignore: (source) => !isCopy(source),
    watches: [watch(objects, (user) => [resolve(user, user.spec.sourceRef)], generationChanged)],
    async reconcile({ object: { metadata }, client }) {
      if (planner.usersOf(metadata).length === 0) await client.delete(GitRepository, metadata, { uid: metadata.uid });
    },
  };
}
