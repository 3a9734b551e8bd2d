import {
  beside,
  decodeSecretData,
  describeError,
  finding,
  findOwner,
  keyOf,
  Secret,
  secretText,
  type Finding,
  type KubeObject,
  type Survey,
} from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { sortedBy } from '@pentad/shared-runtime/data';
import { ANNOTATIONS, SECRET_SUFFIXES } from './api/names.ts';
import { TalosConfig, TalosConfigTemplate } from './api/resources.ts';
import type { TalosConfigSpec } from './api/spec.ts';
import { DEFAULT_CONTRACT, formatContract, parseBundle, renderJob } from './talos/index.ts';
import { hasKeyOf } from './talosconfig/cluster-secrets.ts';
import { patchSecretNames, readSecretPatches } from './talosconfig/patch-secrets.ts';
import type { RecipeInputs } from './talosconfig/recipe.ts';
import { isPool, type Owner } from './talosconfig/subject.ts';
import { certainRefusal, refusalOf } from './talosconfig/trial.ts';

const UNPINNED =
  `Has no talosVersion, so new Machines get the layout of Talos ${formatContract(DEFAULT_CONTRACT)}; ` +
  `pin it with the Cluster's annotation ${ANNOTATIONS.defaultTalosVersion}`;

export async function* preflight(survey: Survey): AsyncGenerator<Finding> {
  yield* aboutTemplates(survey);
  yield* aboutRendering(survey);
  const clusters = new Set<string>();
  // Those with a data Secret first: the one that stands for a cluster then shows whether it has had keys.
  const configs = sortedBy(await survey.objects(TalosConfig), ({ status }) => (status?.dataSecretName ? '0' : '1'));
  for (const config of configs) {
    if (isUnpinned(config.spec) && config.spec.generateType !== 'worker') yield finding('hazard', config, UNPINNED);
    if (findOwner(config, MachinePool)) {
      yield finding('change', config, "The pool's data Secret will follow later changes to its version or configRef");
    }
    const cluster = config.metadata.labels?.[CLUSTER_NAME_LABEL];
    if (!cluster || config.spec.generateType === 'none' || clusters.has(keyOf(beside(config, cluster)))) continue;
    clusters.add(keyOf(beside(config, cluster)));
    const secretOf = (suffix: string): Promise<Secret | undefined> =>
      survey.find(Secret, beside(config, cluster + suffix));
    const { bundle, authority, clientConfig } = SECRET_SUFFIXES;
    const witness = (await secretOf(clientConfig)) ?? (config.status?.dataSecretName ? config : undefined);
    yield* aboutKeys(await secretOf(bundle), await secretOf(authority), witness);
  }
}

const engine: RecipeInputs['engine'] = (request) => renderJob.run(request);

async function* aboutTemplates(survey: Survey): AsyncGenerator<Finding> {
  const clustersIn = Map.groupBy(await survey.list(Cluster), ({ metadata }) => metadata.namespace);
  for (const template of await survey.objects(TalosConfigTemplate)) {
    const { namespace, name } = template.metadata;
    const { spec, metadata } = template.spec.template;
    if (isUnpinned(spec)) yield finding('hazard', template, UNPINNED);
    const unowned = spec && { name, annotations: metadata?.annotations, spec };
    const refusal = unowned && (await certainRefusal(unowned, clustersIn.get(namespace) ?? [], engine));
    if (refusal) yield finding('blocker', template, `New Machines will get no config: ${refusal}`);
  }
}

/** Renders each stored spec as the next Machine of its kind would get it. */
async function* aboutRendering(survey: Survey): AsyncGenerator<Finding> {
  const byName = <T extends KubeObject>(objects: T[]): Map<string, T> =>
    new Map(objects.map((object) => [`${object.kind} ${keyOf(object.metadata)}`, object]));
  const owners = byName<Owner>([...(await survey.list(Machine)), ...(await survey.list(MachinePool))]);
  const clusters = byName(await survey.list(Cluster));
  for (const config of await survey.objects(TalosConfig)) {
    if (config.status?.talosConfig) {
      yield finding(
        'change',
        config,
        'status.talosConfig will be cleared, unless a TalosControlPlane with init reads it',
      );
    }
    const { kind = '', name = '' } = findOwner(config, Machine, MachinePool) ?? {};
    const owner = owners.get(`${kind} ${keyOf(beside(config, name))}`);
    const cluster = owner && clusters.get(`Cluster ${keyOf(beside(config, owner.spec.clusterName))}`);
    if (!owner || !cluster) continue;
    const subject = { config, owner, cluster };
    const refusal = await readSecretPatches(subject, (ref) => survey.find(Secret, ref)).then(
      (patches) => refusalOf(subject, patches, engine),
      describeError,
    );
    if (refusal) yield finding('blocker', config, `A new Machine like this one will get no config: ${refusal}`);
    if (isPool(owner) && [config, cluster].flatMap(patchSecretNames).length > 0) {
      yield finding(
        'hazard',
        config,
        "The pool's data Secret will follow its patch Secrets, and waits if it differs from them now",
      );
    }
  }
}

function isUnpinned(spec: TalosConfigSpec | undefined): boolean {
  return spec !== undefined && spec.generateType !== 'none' && !spec.talosVersion;
}

function* aboutKeys(bundle?: Secret, authority?: Secret, witness?: KubeObject): Generator<Finding> {
  const STOPPED = 'so new Machines will get no config; restore it from a backup';
  if (!bundle) {
    const survivor = authority ?? witness;
    if (survivor) yield finding('blocker', survivor, `The cluster's secrets bundle is missing, ${STOPPED}`);
    return;
  }
  try {
    const { cluster, certs } = parseBundle(decodeSecretData(bundle));
    if (authority && !hasKeyOf(secretText(authority, 'tls.crt') ?? '', certs.k8s.crt)) {
      yield finding('blocker', bundle, `Its CA is not the one in Secret ${authority.metadata.name}, ${STOPPED}`);
    }
    if (!cluster) yield finding('change', bundle, 'Has no cluster identity, so new Machines will have discovery off');
  } catch (error) {
    yield finding('blocker', bundle, `Cannot be read (${describeError(error)}), ${STOPPED}`);
  }
}
