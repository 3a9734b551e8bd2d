import { keyOf, type KubeObject } from '@pentad/shared-runtime';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { DRIVER_ANNOTATION } from '../api/names.ts';
import { providerName } from '../api/provider-types.ts';

export const CREDENTIALS_NAMESPACE = 'cattle-global-data';

interface Mapping {
  /** Starts each key of the Secret, before `credentialConfig-`. */
  prefix: string;
  variables(read: (key: string) => string): Record<string, string>;
}

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** By provider name. */
const MAPPINGS = new Map<string, Mapping>(
  Object.entries({
    aws: {
      prefix: 'amazonec2',
      variables(read) {
        const [id, key, region] = [read('accessKey'), read('secretKey'), read('defaultRegion')];
        const profile = `[default]\naws_access_key_id = ${id}\naws_secret_access_key = ${key}\nregion = ${region}`;
        return {
          AWS_ACCESS_KEY_ID: id,
          AWS_SECRET_ACCESS_KEY: key,
          AWS_REGION: region,
          AWS_B64ENCODED_CREDENTIALS: id && key ? base64(profile) : '',
        };
      },
    },
    azure: {
      prefix: 'azure',
      variables(read) {
        const plain = {
          AZURE_SUBSCRIPTION_ID: read('subscriptionId'),
          AZURE_CLIENT_ID: read('clientId'),
          AZURE_CLIENT_SECRET: read('clientSecret'),
          AZURE_TENANT_ID: read('tenantId'),
        };
        const encoded = Object.entries(plain).map(([name, value]) => [`${name}_B64`, base64(value)] as const);
        return { ...plain, ...Object.fromEntries(encoded) };
      },
    },
    vsphere: {
      prefix: 'vmwarevsphere',
      variables: (read) => ({ VSPHERE_USERNAME: read('username'), VSPHERE_PASSWORD: read('password') }),
    },
    gcp: { prefix: 'google', variables: (read) => ({ GCP_B64ENCODED_CREDENTIALS: base64(read('authEncodedJson')) }) },
    digitalocean: {
      prefix: 'digitalocean',
      variables: (read) => ({
        DIGITALOCEAN_ACCESS_TOKEN: read('accessToken'),
        DO_B64ENCODED_CREDENTIALS: base64(read('accessToken')),
      }),
    },
  } satisfies Record<string, Mapping>),
);

export function mapsCredentials(provider: CAPIProvider): boolean {
  return provider.spec.credentials !== undefined && MAPPINGS.has(providerName(provider));
}

export function isCredentialOf({ metadata }: KubeObject, provider: CAPIProvider): boolean {
  const { rancherCloudCredential: shownAs, rancherCloudCredentialNamespaceName: ref } = provider.spec.credentials ?? {};
  if (ref) return ref.replace(':', '/') === keyOf(metadata);
  const name = providerName(provider);
  return (
    shownAs !== undefined &&
    metadata.namespace === CREDENTIALS_NAMESPACE &&
    metadata.annotations?.['field.cattle.io/name'] === shownAs &&
    metadata.annotations[DRIVER_ANNOTATION] === (name === 'vsphere' ? 'vmwarevsphere' : name)
  );
}

/** Turns the data of a cloud credential into a provider's variables. A key that is missing reads as empty. */
export function mapCredential(
  name: string,
  data: Record<string, string>,
): { variables: Record<string, string>; missing: string[] } {
  const mapping = MAPPINGS.get(name);
  const missing = new Set<string>();
  const variables = mapping?.variables((suffix) => {
    const key = `${mapping.prefix}credentialConfig-${suffix}`;
    if (data[key] === undefined) missing.add(key);
    return data[key] ?? '';
  });
  return { variables: variables ?? {}, missing: [...missing] };
}
