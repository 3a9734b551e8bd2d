import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type { TokenCredential } from '@azure/core-auth';
import type { HttpClient as Transport } from '@azure/core-rest-pipeline';
import { ClientCertificateCredential, ClientSecretCredential } from '@azure/identity';
import { ManagedIdentityCredential, WorkloadIdentityCredential } from '@azure/identity';
import { parseWith, readLimited, secretText, type Environment, type Secret } from '@pentad/shared-runtime';
import * as z from 'zod';
import type { IdentitySpec } from '../api/identity-spec.ts';
import { TOKEN_DIRECTORY, TOKEN_FILE } from './token-file.ts';

/** All that it takes to sign in. A change in any of it calls for a new credential. */
export type Login = { tenantId: string; clientId: string } & (
  | { by: 'password'; password: string }
  | { by: 'certificate'; pem: string; password?: string }
  | { by: 'token'; file: string }
  | { by: 'metadata' }
);

export function needsSecret({ type, certPath }: IdentitySpec): boolean {
  return type.endsWith('ServicePrincipal') || (type === 'ServicePrincipalCertificate' && !certPath);
}

export async function loginOf(spec: IdentitySpec, secret: Secret | undefined, env: Environment): Promise<Login> {
  const who = { tenantId: spec.tenantID, clientId: spec.clientID };
  const key = (name: string): string | undefined => secret && secretText(secret, name);
  switch (spec.type) {
    case 'ServicePrincipal':
    case 'ManualServicePrincipal': {
      const password = key('clientSecret')?.replace(/\r?\n$/, '');
      if (!password) throw new Error('its Secret has no key clientSecret');
      return { ...who, by: 'password', password };
    }
    case 'ServicePrincipalCertificate': {
      const pem = spec.certPath ? await readSmallFile(spec.certPath) : (key('certificate') ?? key('clientSecret'));
      if (!pem) throw new Error('its Secret has neither the key clientSecret nor certificate');
      return { ...who, by: 'certificate', pem, password: key('password') || undefined };
    }
    case 'WorkloadIdentity':
      return { ...who, by: 'token', file: env.AZURE_FEDERATED_TOKEN_FILE || `${TOKEN_DIRECTORY}/${TOKEN_FILE}` };
    case 'UserAssignedMSI':
      return { ...who, by: 'metadata' };
    case 'UserAssignedIdentityCredential':
      return loginFromFile(spec.userAssignedIdentityCredentialsPath);
  }
}

async function readSmallFile(path: string): Promise<string> {
  return (await readLimited(createReadStream(path), { maxBytes: 2 ** 20, subject: path })).toString();
}

const credentialsFile = z.object({ tenant_id: z.string(), client_id: z.string(), client_secret: z.string() });

async function loginFromFile(path: string | undefined): Promise<Login> {
  if (!path) throw new Error('it has no userAssignedIdentityCredentialsPath');
  const text = await readSmallFile(path);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    // The parser's own message would quote the file.
    throw new Error(`${path} is not JSON`);
  }
  const { tenant_id: tenantId, client_id: clientId, client_secret: encoded } = parseWith(credentialsFile, json, path);
  return { tenantId, clientId, by: 'certificate', pem: Buffer.from(encoded, 'base64').toString() };
}

export interface LoginService {
  authorityHost: string;
  httpClient: Transport;
}

export function credentialFor(login: Login, service: LoginService): TokenCredential {
  const { tenantId, clientId } = login;
  // The authority is one of ours, so there is nothing to discover. A failure is retried by the next run.
  const options = { ...service, disableInstanceDiscovery: true, retryOptions: { maxRetries: 0 } };
  switch (login.by) {
    case 'password':
      return new ClientSecretCredential(tenantId, clientId, login.password, options);
    case 'certificate':
      return new ClientCertificateCredential(tenantId, clientId, { certificate: plainPem(login) }, options);
    case 'token':
      return new WorkloadIdentityCredential({ ...options, tenantId, clientId, tokenFilePath: login.file });
    case 'metadata':
      return new ManagedIdentityCredential({ ...options, clientId });
  }
}

function plainPem({ pem, password }: { pem: string; password?: string }): string {
  try {
    const key = createPrivateKey({ key: pem, passphrase: password ?? '' }).export({ type: 'pkcs8', format: 'pem' });
    return new X509Certificate(pem).toString() + key.toString();
  } catch (cause) {
    const advice = 'convert a PKCS #12 file with "openssl pkcs12 -noenc"';
    throw new Error(`it needs a certificate and its private key as PEM (${advice})`, { cause });
  }
}
