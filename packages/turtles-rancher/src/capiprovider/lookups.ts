import {
  beside,
  changed,
  ConfigMap,
  CustomResourceDefinition,
  Edits,
  findCondition,
  indexByNamespace,
  isConditionTrue,
  isDeleting,
  keyOf,
  matchesSelector,
  READY,
  Secret,
  watch,
  type Informer,
  type KubeObject,
  type Manager,
  type ObjectRef,
  type SecretReader,
  type Watch,
} from '@pentad/shared-runtime';
import { sortedBy } from '@pentad/shared-runtime/data';
import { KeyedLock } from '@pentad/shared-runtime/time';
import { CAPIProvider } from '../api/capi-provider.ts';
import { CLUSTERCTL_LABEL, PROVIDER_LABEL } from '../api/names.ts';
import { configSecretName, providerLabel } from '../api/provider-types.ts';
import { WATCHED_KINDS } from '../apply/installed.ts';
import type { ClusterctlSettings } from '../clusterctl/settings.ts';
import { Deployment } from '../render/kinds.ts';
import { Releases } from '../source/releases.ts';
import { CREDENTIALS_NAMESPACE, isCredentialOf } from './credentials.ts';

const INSTALLED_OBJECTS = {
  labels: { matchExpressions: [PROVIDER_LABEL, CLUSTERCTL_LABEL].map((key) => ({ key, operator: 'Exists' })) },
};

/** What the provider reconciler reads from memory, and what wakes it. */
export class ProviderLookups {
  readonly providers: Informer<CAPIProvider>;
  readonly edits: Edits<CAPIProvider>;
  readonly settings: ClusterctlSettings;
  readonly releases: Releases;
  readonly secrets: SecretReader;
  readonly configMaps: Informer;
  readonly jobs: Manager['jobs'];
  readonly largeBundles = new KeyedLock();
  readonly secretsIn: (namespace: string) => KubeObject[];
  readonly #manager: Manager;
  /** Core, rivals and credentials are in other namespaces, whatever `--namespace` says. */
  readonly #everyProvider: Informer<CAPIProvider>;
  readonly #everySecret: Informer;
  readonly #deployments: Informer<Deployment>;
  readonly #cloudCredentials: (namespace: string) => KubeObject[];

  constructor(manager: Manager, settings: ClusterctlSettings) {
    this.#manager = manager;
    this.settings = settings;
    this.providers = manager.informer(CAPIProvider);
    this.edits = new Edits(this.providers);
    this.secrets = manager.secrets();
    this.secretsIn = indexByNamespace(this.secrets.informer);
    this.jobs = manager.jobs;
    this.configMaps = manager.metadataInformer(ConfigMap, { namespace: '' });
    this.releases = new Releases(manager, this.configMaps);
    this.#everyProvider = manager.informer(CAPIProvider, { namespace: '' });
    this.#everySecret = manager.metadataInformer(Secret, { namespace: '' });
    this.#deployments = manager.informer(Deployment, { ...INSTALLED_OBJECTS, namespace: '' });
    this.#cloudCredentials = this.#everySecret.index('cloud-credentials', ({ metadata }) =>
      metadata.namespace === CREDENTIALS_NAMESPACE ? [CREDENTIALS_NAMESPACE] : [],
    );
  }

  othersThan({ metadata }: CAPIProvider): CAPIProvider[] {
    return this.#everyProvider.list().filter((other) => other.metadata.uid !== metadata.uid);
  }

  deploymentsOf(provider: CAPIProvider): Deployment[] {
    return this.#deployments.list().filter((deployment) => isLabelledFor(deployment, provider));
  }

  deploymentsElsewhere(provider: CAPIProvider): Deployment[] {
    return this.#deployments.list().filter((each) => hasLabelOf(each, provider) && !isLabelledFor(each, provider));
  }

  /** The metadata of the provider's cloud credential. */
  credentialOf(provider: CAPIProvider): KubeObject | undefined {
    const [namespace = '', name] = provider.spec.credentials?.rancherCloudCredentialNamespaceName?.split(':') ?? [];
    if (name) return this.#everySecret.get({ namespace, name });
    const matching = this.#cloudCredentials(CREDENTIALS_NAMESPACE).filter((secret) => isCredentialOf(secret, provider));
    return sortedBy(matching, ({ metadata }) => metadata.name)[0];
  }

  /** A cluster has a handful of providers, so each event may look at them all. */
  watches(): Watch[] {
    const those =
      (concerns: (object: KubeObject, provider: CAPIProvider) => boolean) =>
      (object: KubeObject): CAPIProvider[] =>
        this.providers.list().filter((provider) => concerns(object, provider));
    const everyone = (): ObjectRef[] => this.providers.list().map(({ metadata }) => metadata);
    const standingChanged = changed<CAPIProvider>((provider) => {
      const { conditions, contract } = provider.status ?? {};
      return [providerLabel(provider), isConditionTrue(conditions, READY), contract];
    });
    const deploymentChanged = changed<Deployment>((deployment) => {
      const { generation, labels, ownerReferences } = deployment.metadata;
      const { status, reason, message } = findCondition(deployment.status?.conditions, 'Available') ?? {};
      return [generation, labels, ownerReferences, isDeleting(deployment), status, reason, message];
    });
    const others = [CustomResourceDefinition, ...WATCHED_KINDS.filter((kind) => kind !== Deployment)];
    return [
      ...this.settings.watches(everyone),
      watch(
        this.#everyProvider,
        those((other, { metadata }) => other.metadata.uid !== metadata.uid),
        standingChanged,
      ),
      // Each through the informer that it is read from: the other one may be ahead.
      watch(this.secrets.informer, those(usesSecret)),
      watch(this.#everySecret, those(isCredentialOf)),
      watch(this.configMaps, those(usesConfigMap)),
      watch(this.#deployments, those(hasLabelOf), deploymentChanged),
      ...others.map((kind) => watch(this.#manager.metadataInformer(kind, INSTALLED_OBJECTS), those(isLabelledFor))),
    ];
  }
}

export function additionalManifestsRef(provider: CAPIProvider): ObjectRef | undefined {
  const { name, namespace } = provider.spec.additionalManifests ?? {};
  return name === undefined ? undefined : { name, namespace: namespace || provider.metadata.namespace };
}

function hasLabelOf({ metadata }: KubeObject, provider: CAPIProvider): boolean {
  return metadata.labels?.[PROVIDER_LABEL] === providerLabel(provider);
}

function isLabelledFor(object: KubeObject, provider: CAPIProvider): boolean {
  const { namespace } = object.metadata;
  return (!namespace || namespace === provider.metadata.namespace) && hasLabelOf(object, provider);
}

function usesSecret(secret: KubeObject, provider: CAPIProvider): boolean {
  const isConfig = keyOf(secret.metadata) === keyOf(beside(provider, configSecretName(provider)));
  return isConfig || isLabelledFor(secret, provider);
}

function usesConfigMap(configMap: KubeObject, provider: CAPIProvider): boolean {
  const { namespace, labels, ownerReferences = [] } = configMap.metadata;
  const additional = additionalManifestsRef(provider);
  if (additional && keyOf(additional) === keyOf(configMap.metadata)) return true;
  if (namespace !== provider.metadata.namespace) return false;
  const selector = provider.spec.fetchConfig?.selector;
  return (
    ownerReferences.some(({ uid }) => uid === provider.metadata.uid) || (!!selector && isSelected(selector, labels))
  );
}

/** One provider's malformed selector must not keep the others asleep. Its own run reports it. */
const isSelected: typeof matchesSelector = (selector, labels) => {
  try {
    return matchesSelector(selector, labels);
  } catch {
    return false;
  }
};
