import { standInCrd, startManager, type Sandbox } from '@pentad/sandbox';
import {
  beside,
  encodeSecretData,
  ownerReference,
  Secret,
  type CrdManifest,
  type KubeObject,
  type Run,
} from '@pentad/shared-runtime';
import { isJsonObject, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import { EMBEDDED_KINDS, OPERATOR_FINALIZER, OperatorCluster, policyOf } from '../src/cluster/service-operator.ts';

type Resource = KubeObject & { spec?: JsonObject; status?: JsonObject };

const KINDS = EMBEDDED_KINDS.filter(({ kind }) =>
  /^(ResourceGroup|ManagedCluster|ManagedClustersAgentPool|MaintenanceConfiguration)$/.test(kind),
);
const NEWER_VERSION = 'v1api20240901';

/** Those of AKS are served in two versions. */
export const OPERATOR_CRDS: CrdManifest[] = KINDS.map((kind) => {
  const crd = standInCrd(kind);
  const [stored] = crd.spec.versions;
  if (stored && kind.group === OperatorCluster.group && kind.version !== NEWER_VERSION)
    crd.spec.versions.push({ ...stored, name: NEWER_VERSION, storage: false });
  return crd;
});

/**
 * A stand-in for Azure Service Operator that calls no Azure. Each object is ready at once, and a ManagedCluster's
 * kubeconfig is the sandbox's own. Gives the set of what it has built and not deleted, as `namespace/Kind/name`.
 */
export async function startServiceOperator(sandbox: Sandbox): Promise<Set<string>> {
  const built = new Set<string>();
  const keyOf = ({ kind, metadata }: KubeObject): string => `${metadata.namespace ?? ''}/${kind}/${metadata.name}`;
  const stop = await startManager(sandbox.access, { name: 'service-operator' }, (manager) => {
    for (const kind of KINDS) {
      manager.control<Resource>({
        for: manager.informer(kind),
        // Other tests keep such objects with no operator.
        ignore: (object) =>
          valueAt(object, ['spec', 'location']) === undefined && valueAt(object, ['spec', 'owner']) === undefined,
        finalizer: {
          name: OPERATOR_FINALIZER,
          cleanup({ object }) {
            if (policyOf(object) === 'manage') built.delete(keyOf(object));
          },
        },
        async reconcile(run) {
          if (policyOf(run.object) === 'skip') return;
          built.add(keyOf(run.object));
          await report(run, sandbox.kubeconfigText());
        },
      });
    }
  });
  sandbox.defer(stop);
  return built;
}

async function report({ object, client }: Run<Resource>, kubeconfig: string): Promise<void> {
  const { spec = {}, status, metadata } = object;
  object.status = {
    conditions: [{ type: 'Ready', status: 'True', observedGeneration: metadata.generation }],
    count: spec.count ?? status?.count,
    ...(object.kind === OperatorCluster.kind && {
      fqdn: '127.0.0.1',
      nodeResourceGroup: `MC_${metadata.namespace ?? ''}`,
      currentKubernetesVersion: spec.kubernetesVersion,
      agentPoolProfiles: spec.agentPoolProfiles ?? status?.agentPoolProfiles,
    }),
  };
  const secrets = valueAt(spec, ['operatorSpec', 'secrets']);
  for (const target of Object.values(isJsonObject(secrets) ? secrets : {}).filter(isJsonObject)) {
    const ref = beside(object, String(target.name));
    if (await client.find(Secret, ref)) continue;
    await client.create(Secret, {
      metadata: { ...ref, ownerReferences: [ownerReference(object)] },
      data: encodeSecretData({ [String(target.key)]: kubeconfig }),
    });
  }
}
