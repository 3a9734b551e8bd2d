import {
  beside,
  hasAnnotation,
  hasFinalizer,
  isDeleting,
  isNamespaceTerminating,
  validating,
  type AdmissionRequest,
  type AdmissionWebhook,
  type Client,
  type KubeObject,
} from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL, isTopologyDryRun } from '@pentad/shared-runtime/cluster-api';
import { cloneJson } from '@pentad/shared-runtime/data';
import { defaults, rules, TEMPLATE } from './admission.ts';
import { defaultControlPlane, defaultControlPlaneTemplate } from './aks-defaults.ts';
import { patchWarnings } from './aks-patches.ts';
import { agentPoolProblems, agentPoolUpdateProblems } from './aks-pool-rules.ts';
import {
  AzureManagedControlPlane,
  AzureManagedControlPlaneTemplate,
  AzureManagedMachinePool,
  AzureManagedMachinePoolTemplate,
} from './aks-resources.ts';
import { controlPlaneProblems, controlPlaneUpdateProblems, rangeProblems } from './aks-rules.ts';
import { identityRefProblems } from './cluster-validation.ts';
import { CLUSTER_FINALIZER, GROUP, POOL_MODE_LABEL } from './names.ts';
import { EMBEDDING_KINDS } from './operator-resources.ts';
import { when } from './problems.ts';
import { throwawayKey } from './ssh-key.ts';
import { isNewer } from './versions.ts';

const clusterLabelOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.[CLUSTER_NAME_LABEL];

async function clusterOf(object: KubeObject, client: Client): Promise<Cluster | undefined> {
  const name = clusterLabelOf(object);
  return name ? client.find(Cluster, beside(object, name)) : undefined;
}

/** Whether the request would leave a running cluster without a System pool. */
async function losesLastSystemPool({
  operation,
  object,
  oldObject,
  client,
}: AdmissionRequest<AzureManagedMachinePool>): Promise<boolean> {
  if (oldObject?.spec.mode !== 'System' || (operation === 'UPDATE' && object.spec.mode === 'System')) return false;
  // Without our finalizer, its deletion does not reach Azure.
  if (!hasFinalizer(object, CLUSTER_FINALIZER) || hasAnnotation(object, 'clusterctl.cluster.x-k8s.io/delete-for-move'))
    return false;
  const cluster = await clusterOf(object, client);
  if (!cluster || isDeleting(cluster) || (await isNamespaceTerminating(client, object))) return false;
  const labels = { matchLabels: { [CLUSTER_NAME_LABEL]: cluster.metadata.name } };
  const pools = await client.list(AzureManagedMachinePool, { namespace: object.metadata.namespace, labels });
  return !pools.some(
    (each) => each.spec.mode === 'System' && !isDeleting(each) && each.metadata.uid !== object.metadata.uid,
  );
}

const poolRules = rules(
  AzureManagedMachinePool,
  function* ({ object, oldObject }) {
    yield* agentPoolProblems(object.spec, 'spec');
    if (oldObject) yield* agentPoolUpdateProblems(oldObject.spec, object.spec, 'spec');
  },
  ({ spec }) => patchWarnings(spec.asoManagedClustersAgentPoolPatches, 'pool'),
);

export const aksWebhooks: AdmissionWebhook[] = [
  ...EMBEDDING_KINDS.map((kind) =>
    validating(kind, {
      name: `validation.${kind.kind.toLowerCase()}.${GROUP}`,
      operations: ['CREATE'],
      validate: ({ featureGates }) => ({
        errors: [...when(featureGates.ASOAPI === false, 'kind', 'needs the feature gate ASOAPI')],
      }),
    }),
  ),

  defaults(AzureManagedControlPlane, async ({ object, oldObject }) => {
    const { spec, metadata } = object;
    if (oldObject) spec.sshPublicKey ||= oldObject.spec.sshPublicKey;
    else if (spec.sshPublicKey === '') spec.sshPublicKey = await throwawayKey();
    if (metadata.name) defaultControlPlane(spec, metadata.name, clusterLabelOf(object));
  }),
  rules(
    AzureManagedControlPlane,
    async function* ({ object, oldObject, client }) {
      const { name } = object.metadata;
      const spec = defaultControlPlane(cloneJson(object.spec), name, clusterLabelOf(object));
      yield* when(
        /microsoft|windows/.test(name),
        'metadata.name',
        'cannot contain microsoft or windows, which Azure reserves',
      );
      yield* identityRefProblems(spec);
      yield* controlPlaneProblems(spec, 'spec');
      const cluster = await clusterOf(object, client);
      if (cluster) yield* rangeProblems(spec, cluster);
      if (!oldObject) return;
      yield* controlPlaneUpdateProblems(oldObject.spec, spec, 'spec');
      const reached = oldObject.status?.autoUpgradeVersion;
      const isBehind = spec.version !== oldObject.spec.version && isNewer(reached, spec.version);
      yield* when(isBehind, 'spec.version', `cannot be below ${reached ?? ''}, to which AKS has upgraded it`);
    },
    ({ spec }) => patchWarnings(spec.asoManagedClusterPatches, 'cluster'),
  ),

  defaults(AzureManagedControlPlaneTemplate, ({ object }) =>
    defaultControlPlaneTemplate(object.spec.template.spec, object.metadata.name),
  ),
  rules(AzureManagedControlPlaneTemplate, function* (request) {
    const { object, oldObject } = request;
    const { spec } = object.spec.template;
    yield* controlPlaneProblems(spec, TEMPLATE);
    if (oldObject && !isTopologyDryRun(request))
      yield* controlPlaneUpdateProblems(oldObject.spec.template.spec, spec, TEMPLATE);
  }),

  defaults(
    AzureManagedMachinePool,
    ({ object: { spec, metadata } }) => {
      spec.name ||= metadata.name;
      (metadata.labels ??= {})[POOL_MODE_LABEL] = spec.mode;
    },
    { skipsMetadataUpdates: false },
  ),
  {
    ...poolRules,
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    async validate(request) {
      if (await losesLastSystemPool(request as AdmissionRequest<AzureManagedMachinePool>)) {
        return {
          errors: [{ field: 'spec.mode', message: 'this is the last System pool of its cluster: add another first' }],
        };
      }
      return request.operation === 'DELETE' ? {} : poolRules.validate(request);
    },
  },

  rules(AzureManagedMachinePoolTemplate, function* (request) {
    const { object, oldObject } = request;
    const { spec } = object.spec.template;
    yield* agentPoolProblems(spec, TEMPLATE);
    if (oldObject && !isTopologyDryRun(request))
      yield* agentPoolUpdateProblems(oldObject.spec.template.spec, spec, TEMPLATE);
  }),
];
