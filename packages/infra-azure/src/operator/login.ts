import {
  beside,
  decodeSecretData,
  Failure,
  Secret,
  secretBytes,
  type Client,
  type KubeObject,
} from '@pentad/shared-runtime';
import type { Environment } from '@pentad/shared-runtime/http';
import { federatedTokenFile, type Login } from '../identity/credentials.ts';

const CREDENTIAL_ANNOTATION = 'serviceoperator.azure.com/credential-from';

/** Signs in as Azure Service Operator does for this object: with the Secret that it names, the namespace's, or the operator's. */
export async function operatorLogin(client: Client, resource: KubeObject, env: Environment): Promise<Login> {
  const { annotations = {} } = resource.metadata;
  const named = annotations[CREDENTIAL_ANNOTATION];
  // Not the namespace in the object's annotation: whoever can edit that would choose where our token is sent.
  const home = env.POD_NAMESPACE;
  const own = await client.find(Secret, beside(resource, named || 'aso-credential'));
  const global = home ? await client.find(Secret, { namespace: home, name: 'aso-controller-settings' }) : undefined;
  const secret = own ?? (named ? undefined : global);
  if (!secret)
    throw new Failure(
      'IdentityUnusable',
      `Cannot sign in as Azure Service Operator does: the Secret ${named || 'aso-credential'} does not exist`,
    );
  const values = decodeSecretData(secret);
  const authority = (global && decodeSecretData(global).AZURE_AUTHORITY_HOST) || undefined;
  const who = { tenantId: values.AZURE_TENANT_ID ?? '', clientId: values.AZURE_CLIENT_ID ?? '', authority };
  const workload = { ...who, by: 'token', file: federatedTokenFile(env) } as const;
  if (!own && values.USE_WORKLOAD_IDENTITY_AUTH === 'true') return workload;
  if (values.AZURE_CLIENT_SECRET) return { ...who, by: 'password', password: values.AZURE_CLIENT_SECRET };
  const certificate = secretBytes(secret, 'AZURE_CLIENT_CERTIFICATE');
  if (certificate?.length)
    return {
      ...who,
      by: 'certificate',
      base64: certificate.toString('base64'),
      password: values.AZURE_CLIENT_CERTIFICATE_PASSWORD,
    };
  return !own || values.AUTH_MODE === 'podidentity' ? { ...who, by: 'metadata' } : workload;
}
