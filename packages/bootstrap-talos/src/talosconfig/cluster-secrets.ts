import { X509Certificate } from 'node:crypto';
import {
  decodeSecretData,
  Failure,
  isAlreadyExists,
  keyOf,
  Secret,
  secretText,
  Stalled,
  type Draft,
} from '@pentad/shared-runtime';
import { machineSpecOf, referenced } from '@pentad/shared-runtime/cluster-api';
import { sortedBy } from '@pentad/shared-runtime/data';
import { TalosConfig } from '../api/resources.ts';
import {
  formatBundle,
  generateBundle,
  parseBundle,
  TalosError,
  type CertificateAndKey,
  type Contract,
  type SecretsBundle,
} from '../talos/index.ts';
import { DATA_SECRET_CONDITIONS } from './conditions.ts';
import type { Scope } from './scope.ts';
import { draftSecret } from './secret-owners.ts';
import { isReady, secretOf, type Owner } from './subject.ts';

// Nothing here ever changes a Secret: new keys would lock a running cluster out for good.

/** `conditions` are those that an unreadable bundle turns False. */
export async function readBundle(scope: Scope, conditions: readonly string[]): Promise<SecretsBundle | undefined> {
  const secret = await scope.lookups.secrets.find(secretOf(scope.cluster, 'bundle'));
  return secret && bundleIn(secret, conditions);
}

export function createBundle(scope: Scope, contract: Contract): Promise<SecretsBundle> {
  const { cluster, run } = scope;
  const ref = secretOf(cluster, 'bundle');
  return scope.clusterLock.run(keyOf(cluster.metadata), async () => {
    // Live, and these first: they are written later, so only a bundle that is absent after them is truly lost.
    const survivor =
      (await run.client.find(Secret, secretOf(cluster, 'authority'))) ??
      (await run.client.find(Secret, secretOf(cluster, 'clientConfig')));
    const served = servedOwnerIn(scope);
    const stored = await run.client.find(Secret, ref);
    if (stored) return bundleIn(stored, DATA_SECRET_CONDITIONS);
    const lost = (witness: string): string =>
      `Secret ${ref.name} is missing, but ${witness} shows that the cluster has a CA, which a new ` +
      `bundle would not match; restore ${ref.name}, or delete ${witness} if no node has ever started`;
    const options = { conditions: DATA_SECRET_CONDITIONS };
    if (survivor) throw new Stalled('BundleLost', lost(`Secret ${survivor.metadata.name}`), options);
    // Retried, since no watch brings a run when another Machine goes.
    if (served) throw new Failure('BundleLost', lost(`${served.kind} ${served.metadata.name}`), options);
    const data = { bundle: formatBundle(await generateBundle(contract, run.clock.date())) };
    const winner = await createOrRead(scope, draftSecret(cluster, { ref, controller: cluster, data }));
    return bundleIn(winner, DATA_SECRET_CONDITIONS);
  });
}

/** One that was given a generated config, as a restore without Secrets leaves it. */
function servedOwnerIn({ cluster, lookups }: Scope): Owner | undefined {
  const owners = sortedBy(lookups.ownersIn(cluster.metadata), ({ metadata }) => metadata.name);
  return owners.find((owner) => {
    const { configRef, dataSecretName } = machineSpecOf(owner).bootstrap;
    const [ref] = referenced(owner, configRef, TalosConfig);
    const config = ref && lookups.configs.get(ref);
    if (!ref || config?.spec.generateType === 'none') return false;
    return (config !== undefined && isReady(config)) || Boolean(dataSecretName);
  });
}

/** Publishes the Kubernetes CA, or stops if another one is published: a node with this one could not join. */
export async function publishAuthority(scope: Scope, { crt, key }: CertificateAndKey): Promise<void> {
  const { cluster, lookups, clusterLock } = scope;
  const ref = secretOf(cluster, 'authority');
  const draft = draftSecret(cluster, { ref, controller: cluster, data: { 'tls.crt': crt, 'tls.key': key } });
  const published =
    (await lookups.secrets.find(ref)) ??
    (await clusterLock.run(
      keyOf(cluster.metadata),
      async () => (await lookups.secrets.find(ref)) ?? createOrRead(scope, draft),
    ));
  if (hasKeyOf(secretText(published, 'tls.crt') ?? '', crt)) return;
  const source = scope.config.spec.generateType === 'none' ? 'spec.data' : `Secret ${secretOf(cluster, 'bundle').name}`;
  throw new Stalled(
    'AuthorityMismatch',
    `the Kubernetes CA in ${source} is not the one in Secret ${ref.name}, so the node could not join; ` +
      'restore whichever of the two was replaced',
    { conditions: DATA_SECRET_CONDITIONS },
  );
}

/** Whether the published Kubernetes CA shows that this bundle is another cluster's. */
export async function isForeign({ cluster, lookups }: Scope, bundle: SecretsBundle): Promise<boolean> {
  const published = await lookups.secrets.find(secretOf(cluster, 'authority'));
  return published !== undefined && !hasKeyOf(secretText(published, 'tls.crt') ?? '', bundle.certs.k8s.crt);
}

/** By public key, since a renewed CA keeps its key, and over the whole list, since a rotation has two. */
export function hasKeyOf(certificates: string, wanted: string): boolean {
  const publicKeys = (text: string): string[] =>
    (text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((pem) => {
      try {
        return new X509Certificate(pem).publicKey.export({ type: 'spki', format: 'pem' }).toString();
      } catch {
        return pem;
      }
    });
  return certificates === wanted || publicKeys(certificates).some((key) => publicKeys(wanted).includes(key));
}

async function createOrRead({ run: { client } }: Scope, draft: Draft<Secret>): Promise<Secret> {
  try {
    return await client.create(Secret, draft);
  } catch (error) {
    if (!isAlreadyExists(error)) throw error;
    return client.get(Secret, { name: '', ...draft.metadata });
  }
}

function bundleIn(secret: Secret, conditions: readonly string[]): SecretsBundle {
  try {
    return parseBundle(decodeSecretData(secret));
  } catch (cause) {
    if (!(cause instanceof TalosError)) throw cause;
    const message = `Secret ${secret.metadata.name} is not a Talos secrets bundle, and will not be replaced; repair it`;
    throw new Stalled('BundleUnreadable', message, { cause, conditions });
  }
}
