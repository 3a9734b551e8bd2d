import {
  beside,
  ConfigMap,
  decodeSecretData,
  describeError,
  finding,
  Secret,
  type Finding,
  type Survey,
} from '@pentad/shared-runtime';
import { jsonEqual, type JsonObject } from '@pentad/shared-runtime/data';
import type { CAPIProvider } from '../api/capi-provider.ts';
import type { ImageEntry } from '../api/clusterctl-config.ts';
import { configSecretName, releaseObjectName } from '../api/provider-types.ts';
import { sparingPods } from '../apply/fields.ts';
import { Deployment } from '../render/kinds.ts';
import { isKind, objectsAt, type Manifest } from '../render/manifest.ts';
import { readComponents, render } from '../render/render.ts';
import { selectRelease } from '../source/selected.ts';
import { releaseIn } from '../source/stored.ts';
import { additionalManifestsRef } from './lookups.ts';
import { redact } from './redact.ts';
import { declaredVariables } from './variables.ts';

/** Renders the installed version as the controller will, and names each Deployment whose Pods that would restart. */
export async function* aboutPods(
  survey: Survey,
  provider: CAPIProvider,
  { deployments, images }: { deployments: readonly Deployment[]; images: readonly ImageEntry[] },
): AsyncGenerator<Finding> {
  if (deployments.length === 0) return;
  const secret = await survey.find(Secret, beside(provider, configSecretName(provider)));
  const declared = declaredVariables(provider);
  const variables = new Map(Object.entries({ ...(secret && decodeSecretData(secret)), ...declared }));
  try {
    const texts = await storedTexts(survey, provider);
    if (!texts) return;
    // Neither the scope of other kinds nor the source of certificates shows in a Pod template.
    const settings = { provider, images, isNamespaced: () => true, rancherCertificates: false };
    const rendered = render(readComponents(texts, variables), settings).filter((each) => isKind(each, Deployment));
    for (const live of deployments) {
      const wanted = rendered.find(({ metadata }) => metadata.name === live.metadata.name);
      const changes = wanted ? podChanges(wanted, live) : [];
      if (!wanted) yield finding('hazard', live, 'Is not in the components, and will be deleted');
      if (changes.length > 0) yield finding('change', live, `Its Pods will restart: ${changes.join('; ')}`);
    }
  } catch (error) {
    yield finding('hazard', provider, redact(describeError(error), variables, declared));
  }
}

async function storedTexts(survey: Survey, provider: CAPIProvider): Promise<string[] | undefined> {
  const { spec, metadata } = provider;
  const selector = spec.fetchConfig?.selector;
  const ref = selector
    ? selectRelease(
        provider,
        selector,
        await survey.list(ConfigMap, { namespace: metadata.namespace, metadataOnly: true }),
      ).configMap.metadata
    : beside(provider, releaseObjectName(provider, spec.version ?? ''));
  const release = await survey.find(ConfigMap, ref);
  const additional = additionalManifestsRef(provider);
  const more = additional && (await survey.find(ConfigMap, additional))?.data?.manifests;
  return release && [(await releaseIn(release).components()) ?? '', more ?? ''];
}

/** Arguments and variables may hold secrets, so only an image's new value is shown. */
function podChanges(wanted: Manifest, live: Deployment): string[] {
  const containersOf = (object: unknown): JsonObject[] =>
    ['containers', 'initContainers'].flatMap((list) => objectsAt(object, `spec.template.spec.${list}`));
  const envOf = (container: JsonObject): unknown =>
    objectsAt(container, 'env').map(({ name, value }) => [name, value || '']);
  return containersOf(sparingPods(wanted, live)).flatMap((container) => {
    const name = String(container.name);
    const running = containersOf(live).find((each) => each.name === name);
    if (!running) return [`the container ${name} is new`];
    return [
      ...(container.image === running.image ? [] : [`${name} gets the image ${String(container.image)}`]),
      ...['args', 'command']
        .filter((field) => !jsonEqual(container[field] ?? [], running[field] ?? []))
        .map((field) => `${name} gets other ${field}`),
      ...(jsonEqual(envOf(container), envOf(running)) ? [] : [`${name} gets another env`]),
    ];
  });
}
