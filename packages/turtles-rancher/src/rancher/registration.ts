import {
  apiErrorOf,
  Failure,
  isAlreadyExists,
  Namespace,
  Secret,
  secretText,
  Waiting,
  type Client,
} from '@pentad/shared-runtime';
import { RegistrationToken } from './kinds.ts';

const PLACEHOLDER = '{token}';

/** The address of a record's import manifest. It holds the token, so it must reach no log, error or Event. */
export async function manifestUrl(client: Client, record: string): Promise<string> {
  const { manifestUrl: url, tokenSecretName } = (await ensureToken(client, record)).status ?? {};
  const token = `the ClusterRegistrationToken ${record}/${record}`;
  if (!url) {
    const message = `Waiting for Rancher to give ${token} a manifest URL, for which it needs its Setting server-url`;
    throw new Waiting('WaitingForManifestURL', message);
  }
  if (!url.includes(PLACEHOLDER)) return url;
  const secret = tokenSecretName && (await client.find(Secret, { namespace: record, name: tokenSecretName }));
  if (!secret) throw new Waiting('WaitingForTokenSecret', `Waiting for Rancher to make the Secret of ${token}`);
  const value = secretText(secret, 'token');
  if (!value) throw new Failure('TokenEmpty', `The Secret ${record}/${tokenSecretName} has an empty key "token"`);
  return url.replaceAll(PLACEHOLDER, () => encodeURIComponent(value));
}

async function ensureToken(client: Client, record: string): Promise<RegistrationToken> {
  const ref = { namespace: record, name: record };
  const existing = await client.find(RegistrationToken, ref);
  if (existing) return existing;
  const waiting = new Waiting('WaitingForRancherNamespace', `Waiting for Rancher to make the Namespace ${record}`);
  if (!(await client.find(Namespace, { name: record }))) throw waiting;
  try {
    return await client.create(RegistrationToken, { metadata: ref, spec: { clusterName: record } });
  } catch (error) {
    if (isAlreadyExists(error)) return client.get(RegistrationToken, ref);
    throw apiErrorOf(error)?.details.kind === Namespace.plural ? waiting : error;
  }
}
