import {
  ConfigMap,
  describeError,
  indexByReference,
  keyOf,
  Namespace,
  podNamespace,
  SetupError,
  Stalled,
  type Informer,
  type JobRunner,
  type Manager,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { REASON } from '../api/names.ts';
import { resolve, Terraform } from '../api/resources.ts';
import { GitRepository } from '../flux/sources.ts';
import { isCopy, primaryLabelOf } from './copies.ts';
import { Hosts } from './hosts.ts';
import type { PlannerFlags } from './provider.ts';
import { parseSettings, type Settings } from './settings.ts';

/** What the planner's controllers share. */
export interface Planner {
  flags: PlannerFlags;
  objects: Informer<Terraform>;
  sources: Informer<GitRepository>;
  configMaps: Informer<ConfigMap>;
  hosts: Hosts;
  jobs: JobRunner;
  /** Throws while the ConfigMap cannot be read, so that a mistake in it deletes nothing. */
  settings(): Settings;
  copiesOf(primary: Terraform): Terraform[];
  primariesOf(copy: Terraform): Terraform[];
  usersOf(source: ObjectRef): Terraform[];
  clusterId(): Promise<string>;
}

export function plannerOf(manager: Manager, flags: PlannerFlags): Planner {
  const { env, client } = manager;
  const ownNamespace = env.RUNTIME_NAMESPACE ?? podNamespace(env);
  if (!ownNamespace) throw new SetupError('outside a Pod, set RUNTIME_NAMESPACE');
  const [name = '', namespace = ownNamespace] = flags['polling-configmap'].split('/').reverse();
  const configMaps = manager.informer(ConfigMap, { namespace, fields: { 'metadata.name': name } });
  const objects = manager.informer(Terraform);
  const family = indexByReference(objects, 'primary', (object) => [primaryLabelOf(object)]);
  let clusterId: string | undefined;
  return {
    flags,
    objects,
    configMaps,
    sources: manager.informer(GitRepository),
    hosts: new Hosts(manager, flags['polling-interval']),
    jobs: manager.jobs,
    copiesOf: (primary) => family(primaryLabelOf(primary)).filter(isCopy),
    primariesOf: (copy) => family(primaryLabelOf(copy)).filter((each) => !isCopy(each)),
    usersOf: indexByReference(objects, 'source', (object) =>
      object.spec.sourceRef.kind === 'GitRepository' ? [resolve(object, object.spec.sourceRef)] : [],
    ),
    clusterId: async () => (clusterId ??= (await client.get(Namespace, { name: 'kube-system' })).metadata.uid),
    settings() {
      const configMap = configMaps.get({ namespace, name });
      try {
        return parseSettings(configMap && { ...configMap.data }, ownNamespace);
      } catch (error) {
        throw new Stalled(
          REASON.invalidPlannerSettings,
          `The ConfigMap ${keyOf({ namespace, name })}: ${describeError(error)}`,
        );
      }
    },
  };
}
