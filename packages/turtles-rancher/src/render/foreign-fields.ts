import { cloneJson, encodeSecretData, isJsonObject, Secret, type JsonObject } from '@pentad/shared-runtime';
import { ClusterRole } from './kinds.ts';
import { clientConfigsOf, isKind, type Manifest } from './manifest.ts';

// A line break, which older generators wrote because the field was required.
const PLACEHOLDER_BUNDLE = 'Cg==';

/** Leaves out what the API server or another controller fills in, so that applying never undoes their work. */
export function dropForeignFields(objects: readonly Manifest[]): Manifest[] {
  return objects.map(({ status, ...original }) => {
    const object = cloneJson<Manifest>(original);
    delete (object.metadata as JsonObject).creationTimestamp;
    if (isKind(object, ClusterRole) && object.aggregationRule) delete object.rules;
    const isInjected = Object.keys(object.metadata.annotations ?? {}).some((key) =>
      key.startsWith('cert-manager.io/inject'),
    );
    for (const config of clientConfigsOf(object)) {
      if (isInjected || !config.caBundle || config.caBundle === PLACEHOLDER_BUNDLE) delete config.caBundle;
    }
    return isKind(object, Secret) ? withoutStringData(object) : object;
  });
}

/** The server moves `stringData` to `data`, after which no field manager could remove a key or see it change. */
function withoutStringData({ stringData, ...secret }: Manifest): Manifest {
  if (!isJsonObject(stringData)) return secret;
  const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  const texts = Object.entries(stringData).map(([key, value]) => [key, asText(value ?? '')] as const);
  const data = { ...(isJsonObject(secret.data) ? secret.data : {}), ...encodeSecretData(Object.fromEntries(texts)) };
  return { ...secret, data };
}
