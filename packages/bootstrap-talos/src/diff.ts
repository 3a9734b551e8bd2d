import {
  beside,
  describeError,
  describeObject,
  differenceOf,
  refersTo,
  Stalled,
  type Client,
  type DiffOptions,
  type KubeObject,
  type PlannedChange,
} from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL, Machine, type MachineSpec } from '@pentad/shared-runtime/cluster-api';
import { Redactor, valueAt } from '@pentad/shared-runtime/data';
import { TalosConfig, TalosConfigTemplate } from './api/resources.ts';
import type { TalosConfigSpec } from './api/spec.ts';
import { formatContract, renderMachineConfig, throwawayBundle, type SecretsBundle } from './talos/index.ts';
import { recipeFor } from './talosconfig/recipe.ts';
import type { Subject } from './talosconfig/subject.ts';
import { EXAMPLE_ENDPOINT, EXAMPLE_KUBERNETES_VERSION, stored } from './talosconfig/trial.ts';

/** Stands for a machine that is yet to be made. */
const NAME = 'new-machine';

export const DIFF_OPTIONS: DiffOptions = {
  /** A Machine's config never changes, so what an edit changes is the config of the machines to come. */
  async *explain(proposals, { client, stored: asStored }) {
    const bundles = new Map<string, SecretsBundle>();
    for (const { before, after } of proposals) {
      const [old, wanted] = await Promise.all([before && subjectOf(asStored, before), subjectOf(client, after)]);
      const change = wanted && (await compare({ old, wanted }, bundles));
      if (change) yield { ...change, target: 'machine config of new machines', by: describeObject(after) };
    }
  },
};

async function compare(
  { old, wanted }: { old: Subject | undefined; wanted: Subject },
  bundles: Map<string, SecretsBundle>,
): Promise<Omit<PlannedChange, 'target'> | undefined> {
  const redactor = new Redactor({ shortest: 16 });
  const render = async (subject: Subject): Promise<string> => {
    const recipe = recipeFor(subject, { secretPatches: [], engine: renderMachineConfig });
    if (recipe.type === 'given') throw new Error('A config in spec.data holds keys, so it is not shown');
    // The same for both, so that no key shows as changed.
    const bundle = bundles.get(formatContract(recipe.contract)) ?? (await throwawayBundle(recipe.contract));
    bundles.set(formatContract(recipe.contract), bundle);
    redactor.add(bundle);
    return (await recipe.render(bundle)).text;
  };
  try {
    const text = await render(wanted);
    const former = old && (await render(old).catch(() => undefined));
    if (former === undefined) return undefined;
    const diff = differenceOf(redactor.redact(former), redactor.redact(text));
    return diff === undefined ? undefined : { action: 'update', reason: 'Patches from Secrets are left out', diff };
  } catch (error) {
    return { action: error instanceof Stalled ? 'refuse' : 'unknown', reason: describeError(error) };
  }
}

/** For a template, and for whatever makes Machines from a TalosConfig or a template. */
async function subjectOf(client: Client, object: KubeObject): Promise<Subject | undefined> {
  const isTemplate = refersTo(object, TalosConfigTemplate);
  const machine = isTemplate
    ? undefined
    : (valueAt(object, ['spec', 'template', 'spec']) as Partial<MachineSpec> | undefined);
  const { configRef } = machine?.bootstrap ?? {};
  const kind = [TalosConfig, TalosConfigTemplate].find((each) => refersTo(configRef, each));
  const source = isTemplate
    ? object
    : kind && configRef && (await client.find<KubeObject>(kind, beside(object, configRef.name)));
  if (!source) return undefined;
  const template = valueAt(source, ['spec', 'template']) ?? source;
  const { annotations } = (valueAt(template, ['metadata']) ?? {}) as KubeObject['metadata'];
  const clusterName = machine?.clusterName ?? object.metadata.labels?.[CLUSTER_NAME_LABEL] ?? 'example';
  const cluster: Cluster =
    (await client.find(Cluster, beside(object, clusterName))) ?? stored(Cluster, { name: clusterName });
  const controlPlaneEndpoint = cluster.spec?.controlPlaneEndpoint?.host
    ? cluster.spec.controlPlaneEndpoint
    : EXAMPLE_ENDPOINT;
  const infrastructureRef = { apiGroup: '', kind: '', name: NAME };
  return {
    config: {
      ...stored(TalosConfig, { name: NAME, annotations }),
      spec: valueAt(template, ['spec']) as TalosConfigSpec,
    },
    owner: {
      ...stored(Machine, { name: NAME }),
      spec: {
        clusterName,
        version: machine ? machine.version : EXAMPLE_KUBERNETES_VERSION,
        bootstrap: {},
        infrastructureRef,
      },
    },
    cluster: { ...cluster, spec: { ...cluster.spec, controlPlaneEndpoint } },
  };
}
