import { randomBytes, randomInt } from 'node:crypto';
import { createAuthority, generatePrivateKey, type KeyAlgorithm } from '@pentad/shared-runtime/pki';
import * as z from 'zod';
import { isAtLeast, parseContract, type Contract } from './contract.ts';
import { refuse, TalosError, within } from './error.ts';
import { encodePair, formatKey, formatPair, fromBase64, toBase64, type CertificateAndKey } from './pem.ts';
import { readTextYaml } from './yaml/read.ts';
import { writeYaml } from './yaml/write.ts';

/** A cluster's secrets, under the names that `talosctl gen secrets` gives them. */
export interface SecretsBundle {
  /** The identity for the discovery service. Legacy bundles have none. */
  cluster?: { id: string; secret: string };
  secrets: { bootstraptoken: string; aescbcencryptionsecret?: string; secretboxencryptionsecret?: string };
  trustdinfo: { token: string };
  certs: {
    etcd: CertificateAndKey;
    k8s: CertificateAndKey;
    k8saggregator: CertificateAndKey;
    k8sserviceaccount: { key: string };
    os: CertificateAndKey;
  };
}

const AUTHORITY_LIFETIME_MS = 87_600 * 3_600_000;

export async function generateBundle(contract: Contract, now: Date): Promise<SecretsBundle> {
  const authority = async (algorithm: KeyAlgorithm, organizations: string[]): Promise<CertificateAndKey> =>
    formatPair(
      await createAuthority({
        subject: { organizations },
        algorithm,
        notBefore: now,
        notAfter: new Date(now.getTime() + AUTHORITY_LIFETIME_MS),
        usages: ['server', 'client'],
      }),
    );
  const [etcd, k8s, k8saggregator, os, serviceAccountKey] = await Promise.all([
    authority('p256', ['etcd']),
    authority('p256', ['kubernetes']),
    authority('p256', []),
    authority('ed25519', ['talos']),
    generatePrivateKey(isAtLeast(contract, '1.7') ? 'rsa4096' : 'p256'),
  ]);
  const id = isAtLeast(contract, '1.14') ? randomSecret() : randomSecret().replaceAll('+', '-').replaceAll('/', '_');
  const encryption = isAtLeast(contract, '1.3') ? 'secretboxencryptionsecret' : 'aescbcencryptionsecret';
  return {
    cluster: { id, secret: randomSecret() },
    secrets: { bootstraptoken: randomToken(), [encryption]: randomSecret() },
    trustdinfo: { token: randomToken() },
    certs: { etcd, k8s, k8saggregator, k8sserviceaccount: { key: formatKey(serviceAccountKey) }, os },
  };
}

const throwaways = new Map<string, Promise<SecretsBundle>>();

/** For a render whose result no node will get. It has this contract's shape, but no RSA key, which is slow to make. */
export function throwawayBundle(contract: Contract): Promise<SecretsBundle> {
  const version = isAtLeast(contract, '1.3') ? '1.3' : '1.2';
  const bundle = throwaways.get(version) ?? generateBundle(parseContract(version), new Date());
  throwaways.set(version, bundle);
  return bundle;
}

function randomSecret(): string {
  return randomBytes(32).toString('base64');
}

function randomToken(): string {
  const word = (length: number): string => Array.from({ length }, () => randomInt(36).toString(36)).join('');
  return `${word(6)}.${word(16)}`;
}

export function formatBundle({ cluster, secrets, trustdinfo, certs }: SecretsBundle): string {
  const encoded = {
    etcd: encodePair(certs.etcd),
    k8s: encodePair(certs.k8s),
    k8saggregator: encodePair(certs.k8saggregator),
    k8sserviceaccount: { key: toBase64(certs.k8sserviceaccount.key) },
    os: encodePair(certs.os),
  };
  return writeYaml([{ cluster, secrets, trustdinfo, certs: encoded }]);
}

const required = z.string().min(1);
const optional = z.string().optional();
const pem = z
  .string()
  .transform(fromBase64)
  .refine((text) => /-----BEGIN [A-Z\d ]+-----[^]+-----END /.test(text));
const pair = z.object({ crt: pem, key: pem });
const storedBundle = z.object({
  cluster: z.object({ id: optional, secret: optional }).optional(),
  secrets: z.object({
    bootstraptoken: required,
    aescbcencryptionsecret: optional,
    secretboxencryptionsecret: optional,
  }),
  trustdinfo: z.object({ token: required }),
  certs: z.object({ etcd: pair, k8s: pair, k8saggregator: pair, k8sserviceaccount: z.object({ key: pem }), os: pair }),
});

/** Takes the decoded keys of the Secret: `bundle`, or the legacy `certs`, `kubeSecrets` and `trustdInfo`. */
export function parseBundle(secretData: Record<string, string>): SecretsBundle {
  const read = (key: string): unknown => {
    const text = secretData[key];
    if (text === undefined) {
      throw new TalosError('a secrets bundle needs the key bundle, or all of certs, kubeSecrets and trustdInfo');
    }
    return within(`key ${key}`, () => readTextYaml(text)[0]);
  };
  const result = storedBundle.safeParse(
    'bundle' in secretData
      ? read('bundle')
      : { certs: read('certs'), secrets: read('kubeSecrets'), trustdinfo: read('trustdInfo') },
  );
  if (!result.success) refuse(['bundle', ...(result.error.issues[0]?.path.map(String) ?? [])], 'missing or malformed');
  const { cluster: { id, secret } = {}, ...rest } = result.data;
  return id && secret ? { cluster: { id, secret }, ...rest } : rest;
}
