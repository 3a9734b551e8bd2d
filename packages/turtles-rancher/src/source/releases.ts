import { hash } from 'node:crypto';
import {
  beside,
  ConfigMap,
  ensureOwner,
  indexByNamespace,
  isOwnedBy,
  ownerReference,
  type Informer,
  type KubeObject,
  type Manager,
  type Run,
} from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import type { HttpClient } from '@pentad/shared-runtime/http';
import type { CAPIProvider } from '../api/capi-provider.ts';
import {
  DOWNLOAD_LABEL,
  RELEASE_NAME_LABEL,
  RELEASE_SOURCE_LABEL,
  RELEASE_TYPE_LABEL,
  RELEASE_VERSION_LABEL,
  SOURCE_DIGEST_ANNOTATION,
} from '../api/names.ts';
import { providerName, releaseObjectName } from '../api/provider-types.ts';
import { Budget, type Share } from '../budget.ts';
import type { Variables } from '../render/substitute.ts';
import { GitHubApi } from './github-api.ts';
import { gitHubSource, goProxyIn } from './github.ts';
import { parseSeries } from './metadata.ts';
import { ociSource } from './oci.ts';
import { selectRelease, type StoredRelease } from './selected.ts';
import { isVersion, needsVersion, unavailable, type RemoteSource } from './source.ts';
import { packRelease } from './stored.ts';
import { webSource } from './web.ts';

export interface ReleaseRequest {
  variables: Variables;
  /** The address that the settings have for the provider, if any. */
  knownUrl: string | undefined;
}

/** Finds the ConfigMap that holds a provider's release. A remote one is downloaded once, into a ConfigMap of ours. */
export class Releases {
  readonly #configMaps: Informer;
  readonly configMapsIn: (namespace: string) => KubeObject[];
  readonly #http: HttpClient;
  readonly #api: GitHubApi;
  readonly #budget = new Budget({ subject: "providers' downloads", maxBytes: 72 * MIB, freeBytes: 256 * 1024 });
  readonly #goProxy: string | undefined;

  constructor(manager: Manager, configMaps: Informer) {
    this.#configMaps = configMaps;
    this.configMapsIn = indexByNamespace(configMaps);
    this.#http = manager.httpClient();
    this.#api = new GitHubApi(manager.clock);
    this.#goProxy = goProxyIn(manager.env.GOPROXY);
  }

  async locate(run: Run<CAPIProvider>, request: ReleaseRequest): Promise<StoredRelease> {
    const { spec, metadata } = run.object;
    const selector = spec.fetchConfig?.selector;
    if (selector) return selectRelease(run.object, selector, this.configMapsIn(metadata.namespace ?? ''));
    using share = this.#budget.share();
    const source = this.#sourceOf(run, request, share);
    const version = spec.version ?? (await source.defaultVersion());
    if (!isVersion(version)) throw needsVersion(`The release "${version}"`);
    return { version, configMap: await this.#keep(run, source, version) };
  }

  /** The ConfigMap of one of the provider's versions, if it is at hand without a download. */
  atHand(provider: CAPIProvider, version: string): KubeObject | undefined {
    const { spec, metadata } = provider;
    const selector = spec.fetchConfig?.selector;
    if (!selector) return this.#configMaps.get(beside(provider, releaseObjectName(provider, version)));
    const candidates = this.configMapsIn(metadata.namespace ?? '');
    return selectRelease({ ...provider, spec: { ...spec, version } }, selector, candidates).configMap;
  }

  #sourceOf(
    { object, signal }: Run<CAPIProvider>,
    { variables, knownUrl }: ReleaseRequest,
    share: Share,
  ): RemoteSource {
    const context = { http: this.#http, signal, variables, share };
    const { type, fetchConfig: { oci, url = knownUrl } = {} } = object.spec;
    if (oci !== undefined) return ociSource(oci, { ...context, provider: { type, name: providerName(object) } });
    const parsed = URL.parse(url ?? '');
    if (!parsed || !/^https?:$/.test(parsed.protocol)) {
      const field = object.spec.fetchConfig ? 'spec.fetchConfig.url' : "The provider's url in the ClusterctlConfig";
      throw unavailable(`${field} must be a URL that starts with https:// or http://`);
    }
    return gitHubSource(parsed, { ...context, api: this.#api, goProxy: this.#goProxy }) ?? webSource(parsed, context);
  }

  async #keep({ object, client }: Run<CAPIProvider>, source: RemoteSource, version: string): Promise<KubeObject> {
    const ref = beside(object, releaseObjectName(object, version));
    const labels = downloadLabels(object, version);
    const annotations = { [SOURCE_DIGEST_ANNOTATION]: hash('sha256', source.address(version)) };
    const kept = this.#configMaps.get(ref);
    if (kept && kept.metadata.labels?.[DOWNLOAD_LABEL] !== 'true' && !isOwnedBy(kept, object)) {
      throw unavailable(
        `The ConfigMap ${ref.name} is in the way of the download: rename it, or select it as the source`,
      );
    }
    // A restore strips the owner.
    if (kept) await ensureOwner(client, { kind: ConfigMap, object: kept }, ownerReference(object));
    const digest = kept?.metadata.annotations?.[SOURCE_DIGEST_ANNOTATION];
    if (kept && digest === annotations[SOURCE_DIGEST_ANNOTATION]) return kept;
    // The Go operator noted only whether the source was a registry.
    if (kept && !digest && kept.metadata.labels?.[RELEASE_SOURCE_LABEL] === labels[RELEASE_SOURCE_LABEL]) {
      return client.patch(ConfigMap, ref, { metadata: { annotations } });
    }

    const files = await source.download(version);
    // A login page that was kept would be kept for good.
    parseSeries(files.metadata);
    // Only a look, since they need not be YAML until their variables are filled in.
    if (!/\bapiVersion["']?\s*:/.test(files.components)) {
      throw unavailable('The downloaded components hold no Kubernetes object: check the address and its login');
    }
    const draft = await packRelease(files);
    Object.assign(annotations, draft.metadata.annotations);
    const metadata = { ...ref, labels, annotations, ownerReferences: [ownerReference(object)] };
    if (kept) await client.delete(ConfigMap, ref, { uid: kept.metadata.uid });
    return client.create(ConfigMap, { ...draft, metadata });
  }
}

function downloadLabels({ spec, metadata }: CAPIProvider, version: string): Record<string, string> {
  return {
    [RELEASE_NAME_LABEL]: metadata.name,
    [RELEASE_TYPE_LABEL]: spec.type.toLowerCase(),
    [RELEASE_VERSION_LABEL]: version.replace('+', '_'),
    [DOWNLOAD_LABEL]: 'true',
    ...(spec.fetchConfig?.oci === undefined ? {} : { [RELEASE_SOURCE_LABEL]: 'oci' }),
  };
}
