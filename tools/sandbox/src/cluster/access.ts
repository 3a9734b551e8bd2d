import { Client, createLogger, parseInlineKubeconfig, type ClientOptions } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { systemClock } from '@pentad/shared-runtime/time';
import type { ServingCertificate } from './certificates.ts';

/** All that another process needs to use a control plane. Plain JSON. */
export interface ClusterAccess {
  server: string;
  /** The administrator's. */
  token: string;
  /** That of the stand-in for Cluster API core, so that the audit log tells its writes apart. */
  coreToken: string;
  /** Good for any server on loopback, so webhooks and the fault proxy use it too. */
  tls: ServingCertificate;
  /** Holds its data and logs, and goes when it stops. */
  directory: string;
}

export interface Login {
  server?: string;
  token?: string;
}

export function kubeconfigText(access: ClusterAccess, { server = access.server, token = access.token }: Login): string {
  const cluster = { server, 'certificate-authority-data': Buffer.from(access.tls.ca).toString('base64') };
  return formatYamlDocuments([
    {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'sandbox',
      clusters: [{ name: 'sandbox', cluster }],
      users: [{ name: 'sandbox', user: { token } }],
      contexts: [{ name: 'sandbox', context: { cluster: 'sandbox', user: 'sandbox' } }],
    },
  ]);
}

export function connect(access: ClusterAccess, options: Login & Partial<ClientOptions> = {}): Client {
  return Client.connect(parseInlineKubeconfig(kubeconfigText(access, options)), {
    clock: systemClock,
    log: createLogger({ level: 'silent' }),
    userAgent: 'sandbox',
    fieldManager: 'sandbox',
    ...options,
  });
}
