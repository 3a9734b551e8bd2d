import {
  annotate,
  beside,
  decodeSecretData,
  edit,
  hasFinalizer,
  isOwnedBy,
  keyOf,
  Secret,
  Waiting,
  type Run,
} from '@pentad/shared-runtime';
import { cloneJson } from '@pentad/shared-runtime/data';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { CREATED_ANNOTATION, CREDENTIALS_MAPPED, PROVIDER_FINALIZER, USER_KEYS_ANNOTATION } from '../api/names.ts';
import { configSecretName, providerName } from '../api/provider-types.ts';
import type { Variables } from '../render/substitute.ts';
import { hasUserKeys, isWrittenBy, writeValues } from './config-secret.ts';
import { CREDENTIALS_NAMESPACE, mapCredential, mapsCredentials } from './credentials.ts';
import type { ProviderLookups } from './lookups.ts';
import { statusOf } from './status.ts';
import { declaredVariables } from './variables.ts';

/** Brings the config Secret up to date, and returns all that is in it. */
export async function configure(run: Run<CAPIProvider>, lookups: ProviderLookups): Promise<Variables> {
  const { object: provider, client } = run;
  const declared = declaredVariables(provider);
  const values = { ...declared, ...(await mappedCredentials(run, lookups)) };
  const ref = beside(provider, configSecretName(provider));
  const stored = (await lookups.secrets.find(ref)) ?? (await client.find(Secret, ref));
  if (!stored && mayHaveHadUserKeys(provider)) {
    const advice = `restore it, or create it empty to go on with defaults: kubectl create secret generic ${ref.name} -n ${ref.namespace ?? ''}`;
    const message = `The config Secret ${ref.name} is missing, and may have held values of yours: ${advice}`;
    throw new Waiting('ConfigSecretMissing', message, { conditions: [], severity: 'Warning' });
  }
  const secret =
    cloneJson(stored) ?? ({ metadata: { ...ref, annotations: { [CREATED_ANNOTATION]: 'true' } } } as unknown as Secret);
  writeValues(secret, provider, values);
  annotate(provider, USER_KEYS_ANNOTATION, String(hasUserKeys(secret)));
  await run.addFinalizer();
  if (stored) await edit(client, { kind: Secret, object: stored }, (copy) => writeValues(copy, provider, values));
  else await client.create(Secret, secret);
  statusOf(provider).variables = declared;
  return new Map(Object.entries({ ...decodeSecretData(secret), ...values }));
}

/** Earlier controllers left no annotation, so their finalizer has to stand for it. */
function mayHaveHadUserKeys(provider: CAPIProvider): boolean {
  const recorded = provider.metadata.annotations?.[USER_KEYS_ANNOTATION];
  return recorded === undefined ? hasFinalizer(provider, PROVIDER_FINALIZER) : recorded === 'true';
}

/** Takes our keys back out of a user's Secret. One with our keys alone goes with the provider. */
export async function unconfigure({ object: provider, client }: Run<CAPIProvider>): Promise<void> {
  const secret = await client.find(Secret, beside(provider, configSecretName(provider)));
  if (!secret || (isOwnedBy(secret, provider) && !hasUserKeys(secret))) return;
  if (!isOwnedBy(secret, provider) && !isWrittenBy(secret, provider)) return;
  await edit(client, { kind: Secret, object: secret }, (copy) => writeValues(copy, provider, {}));
}

async function mappedCredentials(run: Run<CAPIProvider>, lookups: ProviderLookups): Promise<Record<string, string>> {
  const { object: provider, client, conditions } = run;
  if (!mapsCredentials(provider)) {
    conditions.remove(CREDENTIALS_MAPPED);
    return {};
  }
  const ref = lookups.credentialOf(provider)?.metadata;
  const source = ref && (await client.find(Secret, ref));
  if (!source) {
    const { rancherCloudCredential: name = '', rancherCloudCredentialNamespaceName: named } =
      provider.spec.credentials ?? {};
    const wanted = named
      ? `the Secret ${named.replace(':', '/')}`
      : `a cloud credential "${name}" for ${providerName(provider)} in ${CREDENTIALS_NAMESPACE}`;
    const options = { conditions: [CREDENTIALS_MAPPED], severity: 'Warning' } as const;
    throw new Waiting(
      'RancherCredentialSourceMissing',
      `Waiting for ${wanted}: create it, or correct spec.credentials`,
      options,
    );
  }
  const { variables, missing } = mapCredential(providerName(provider), decodeSecretData(source));
  if (missing.length === 0) conditions.setTrue(CREDENTIALS_MAPPED, 'CredentialsMapped');
  else {
    const report = {
      reason: 'RancherCredentialKeyMissing',
      message: `The Secret ${keyOf(source.metadata)} lacks ${missing.join(', ')}`,
    };
    conditions.set({ type: CREDENTIALS_MAPPED, status: 'False', ...report });
    if (conditions.changed(CREDENTIALS_MAPPED)) run.event({ type: 'Warning', ...report });
  }
  return variables;
}
