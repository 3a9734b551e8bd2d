import {
  beside,
  ConfigMap,
  defineKind,
  finding,
  isConditionTrue,
  isOwnedBy,
  keyOf,
  Secret,
  type Finding,
  type Survey,
} from '@pentad/shared-runtime';
import { CAPIProvider } from '../api/capi-provider.ts';
import type { ImageEntry } from '../api/clusterctl-config.ts';
import { RANCHER_CERTIFICATES } from '../api/names.ts';
import { configSecretName, PROVIDER_TYPES, providerLabel, releaseObjectName } from '../api/provider-types.ts';
import { Deployment } from '../render/kinds.ts';
import { providerLabels } from '../render/retarget.ts';
import { rivalsOf } from './checks.ts';
import { aboutPods } from './pod-changes.ts';
import { inertFields } from './status.ts';

const OPERATOR_KINDS = [...PROVIDER_TYPES.values()].map(({ clusterctlType: kind }) =>
  defineKind({ apiVersion: 'operator.cluster.x-k8s.io/v1alpha2', kind, plural: `${kind.toLowerCase()}s` }),
);

/** What the `preflight` command says of CAPIProviders. */
export async function* aboutProviders(
  survey: Survey,
  { images }: { images: readonly ImageEntry[] },
): AsyncGenerator<Finding> {
  const providers = await survey.objects(CAPIProvider);
  for (const provider of providers) {
    const { namespace } = provider.metadata;
    const label = providerLabel(provider);
    if (!PROVIDER_TYPES.has(provider.spec.type)) {
      yield finding(
        'hazard',
        provider,
        `Will be refused: spec.type is none of ${[...PROVIDER_TYPES.keys()].join(', ')}`,
      );
      continue;
    }
    for (const rival of rivalsOf(provider, providers).filter((other) => other !== provider)) {
      yield finding('hazard', provider, `${keyOf(rival.metadata)} also installs ${label}; the newer will be refused`);
    }
    const deployments = await survey.list(Deployment, { namespace, labels: { matchLabels: providerLabels(label) } });
    for (const field of inertFields(provider, deployments))
      yield finding('ignored', provider, `${field} has no effect`);
    yield* aboutInstalled(survey, provider);
    yield* aboutPods(survey, provider, { deployments, images });
  }
  for (const kind of OPERATOR_KINDS) {
    for (const object of await survey.list(kind)) {
      const advice = 'stop its operator before the swap, and delete this only with --cascade=orphan';
      yield finding('hazard', object, `Deleting it uninstalls the provider; ${advice}`);
    }
  }
}

async function* aboutInstalled(survey: Survey, provider: CAPIProvider): AsyncGenerator<Finding> {
  const { installedVersion, conditions } = provider.status ?? {};
  if (!installedVersion) return;
  if (!isConditionTrue(conditions, RANCHER_CERTIFICATES)) {
    const message = "Its Pods will restart with Rancher's certificates, unless you set the gate no-cert-manager=false";
    yield finding('hazard', provider, message);
  }
  const download = beside(provider, releaseObjectName(provider, installedVersion));
  if (!provider.spec.fetchConfig?.selector && !(await survey.find(ConfigMap, download))) {
    yield finding('hazard', provider, `There is no ConfigMap ${download.name}, so it will be downloaded again`);
  }
  const secret = await survey.find(Secret, beside(provider, configSecretName(provider)));
  if (!secret) yield finding('hazard', provider, `Will wait for its config Secret ${configSecretName(provider)}`);
  if (secret && isOwnedBy(secret, provider)) {
    const message = 'Removed variables will leave it, and it will outlive the provider if it has keys of your own';
    yield finding('change', secret, message);
  }
}
