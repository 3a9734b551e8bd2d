import type { TlsSettings } from '../http/pool.ts';

export interface Credentials {
  tls: TlsSettings;
  headers: Record<string, string | string[]>;
  /** When they must be asked for again, if that is known. */
  expiresAt?: Date;
}

/** `refused` says that the API server answered 401 to the last ones. */
export type CredentialSource = (options?: { refused?: boolean }) => Promise<Credentials>;

/** How to reach one API server. */
export interface ClusterConfig {
  /** May end in a path prefix, as behind Rancher. */
  server: string;
  /** The one that the kubeconfig's context names. */
  namespace?: string;
  proxyUrl?: string;
  disableCompression?: boolean;
  /** A tenant chose the server, so its replies get tight limits. */
  untrusted?: boolean;
  /** Called again every minute and after a 401, because tokens and certificates rotate. */
  credentials: CredentialSource;
}

/** Adds what a kubeconfig's plugin yields to the credentials that stand in the file. */
export type CredentialPlugin = (base: Credentials, refused: boolean) => Promise<Credentials>;
