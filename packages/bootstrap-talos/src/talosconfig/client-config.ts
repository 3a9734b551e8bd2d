import { X509Certificate } from 'node:crypto';
import { beside, encodeSecretData, keyOf, Secret, secretText, Stalled, type ObjectRef } from '@pentad/shared-runtime';
import type { Machine } from '@pentad/shared-runtime/cluster-api';
import { jsonEqual } from '@pentad/shared-runtime/data';
import { ANNOTATIONS } from '../api/names.ts';
import { machineTypeOf } from '../api/spec.ts';
import {
  formatClientConfig,
  inspectJob,
  isIssuedBy,
  issueClientCredentials,
  parseClientConfig,
  type CertificateAndKey,
  type ClientCredentials,
  type ConfigFacts,
  type SecretsBundle,
} from '../talos/index.ts';
import { isForeign, readBundle } from './cluster-secrets.ts';
import { CLIENT_CONFIG_FAILURE } from './conditions.ts';
import { clientEndpoints } from './endpoints.ts';
import type { Scope } from './scope.ts';
import { draftSecret } from './secret-owners.ts';
import { secretOf } from './subject.ts';

const KEY = 'talosconfig';
const CLOCK_SKEW_MS = 300_000;
const DAY_MS = 86_400_000;
/** A third of a certificate's life, which leaves users time to fetch the new one. */
const RENEW_BEFORE_MS = 120 * DAY_MS;

export interface PublishedClientConfig {
  /** For `status.talosConfig`. */
  withoutEndpoints: string;
  checkAgainInMs: number;
  expiresAt: Date | undefined;
}

interface Wanted {
  authority: CertificateAndKey;
  /** Where the authority is from, unless the user wrote the config. */
  bundle?: SecretsBundle;
  endpoints: string[];
}

interface Current {
  credentials: ClientCredentials;
  /** Absent for credentials that were just issued. */
  renewInMs?: number;
}

/** Keeps the cluster's admin client config current. `undefined` for a config that holds no Talos CA key. */
export async function ensureClientConfig(scope: Scope): Promise<PublishedClientConfig | undefined> {
  const { config, cluster, lookups } = scope;
  const type = machineTypeOf(config.spec);
  if (type === 'worker') return undefined;
  const own = await factsIn(scope, beside(config, config.status?.dataSecretName ?? ''));
  if (type === 'none' && !own.osAuthority) return undefined;

  const { credentials, renewInMs } = await scope.clusterLock.run(keyOf(cluster.metadata), async () => {
    // Worked out from the whole control plane, so that its configs agree and do not overwrite each other.
    const controlPlane = lookups.controlPlaneOf(cluster.metadata);
    const facts = await Promise.all(controlPlane.map((machine) => factsIn(scope, dataSecretOf(machine))));
    const bundle = await readBundle(scope, CLIENT_CONFIG_FAILURE.conditions);
    const given = type === 'none' ? [...facts, own].find(({ osAuthority }) => osAuthority) : undefined;
    const authority = bundle?.certs.os ?? given?.osAuthority;
    if (!authority) {
      const message = `secrets bundle is missing; restore Secret ${secretOf(cluster, 'bundle').name}`;
      throw new Stalled('BundleLost', message, CLIENT_CONFIG_FAILURE);
    }
    const virtualIps = facts.flatMap((each) => each.virtualIps);
    return publish(scope, { authority, bundle, endpoints: clientEndpoints(cluster, controlPlane, virtualIps) });
  });
  const clusterName = (type === 'none' ? own.clusterName : undefined) ?? cluster.metadata.name;
  const withoutEndpoints = formatClientConfig({ clusterName, endpoints: [], credentials });
  // Timers cannot wait for months.
  const expiresAt = parseClientConfig(withoutEndpoints)?.notAfter;
  return { withoutEndpoints, expiresAt, checkAgainInMs: Math.min(renewInMs ?? DAY_MS, DAY_MS) };
}

function dataSecretOf(machine: Machine): ObjectRef {
  const { dataSecretName } = machine.spec.bootstrap;
  return dataSecretName ? beside(machine, dataSecretName) : secretOf(machine, 'data');
}

async function factsIn({ lookups, jobs, run }: Scope, ref: ObjectRef): Promise<ConfigFacts> {
  const secret = await lookups.secrets.find(ref);
  if (!secret) return { virtualIps: [] };
  const facts =
    lookups.facts.get(secret) ?? (await jobs.run(inspectJob, secretText(secret, 'value') ?? '', run.signal));
  lookups.facts.set(secret, facts);
  return facts;
}

/** Writes only when the endpoints, the CA, the expiry or a request call for it. */
async function publish(scope: Scope, { authority, bundle, endpoints }: Wanted): Promise<Current> {
  const { cluster, lookups, run } = scope;
  const ref = secretOf(cluster, 'clientConfig');
  const now = run.clock.date();
  const secret = await lookups.secrets.find(ref);
  const stored = secret && parseClientConfig(secretText(secret, KEY) ?? '');
  const request = cluster.metadata.annotations?.[ANNOTATIONS.reissueClientConfig];
  const isRequested =
    request !== undefined && request !== secret?.metadata.annotations?.[ANNOTATIONS.reissueClientConfig];
  const renewInMs = stored ? stored.notAfter.getTime() - RENEW_BEFORE_MS - now.getTime() : 0;
  // One that was issued while the clock was ahead is not valid yet.
  const isCurrent =
    renewInMs > 0 &&
    new X509Certificate(stored?.credentials.crt ?? '').validFromDate.getTime() <= now.getTime() + CLOCK_SKEW_MS;
  const isGood = stored !== undefined && !isRequested && isCurrent && isIssuedBy(stored.credentials, authority);
  if (isGood && jsonEqual(stored.endpoints, endpoints)) return { credentials: stored.credentials, renewInMs };

  if (stored && bundle && !isIssuedBy(stored.credentials, authority) && (await isForeign(scope, bundle))) {
    // It may be the last way into the nodes.
    const [bundleName, authorityName] = [secretOf(cluster, 'bundle').name, secretOf(cluster, 'authority').name];
    const message = `Secret ${bundleName} matches neither ${authorityName} nor ${ref.name}, which is kept; restore it`;
    throw new Stalled('AuthorityMismatch', message, CLIENT_CONFIG_FAILURE);
  }

  const credentials = isGood ? stored.credentials : await issueClientCredentials(authority, now);
  const data = { [KEY]: formatClientConfig({ clusterName: cluster.metadata.name, endpoints, credentials }) };
  const annotations = request === undefined ? undefined : { [ANNOTATIONS.reissueClientConfig]: request };
  if (secret) {
    const metadata = { resourceVersion: secret.metadata.resourceVersion, annotations };
    await run.client.patch(Secret, ref, { metadata, data: encodeSecretData(data) });
  } else {
    await run.client.create(Secret, draftSecret(cluster, { ref, controller: cluster, data, annotations }));
  }
  if (stored && !isGood) {
    const message = `Secret ${ref.name} has a new certificate. The old one is not revoked, and works until it expires`;
    run.event({ type: 'Normal', reason: 'ClientConfigReissued', message });
  }
  return { credentials, renewInMs: isGood ? renewInMs : undefined };
}
