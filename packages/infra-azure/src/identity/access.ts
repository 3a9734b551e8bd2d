import { X509Certificate } from 'node:crypto';
import type { TokenCredential } from '@azure/core-auth';
import {
  Failure,
  isDeleting,
  keyOf,
  Namespace,
  Secret,
  Stalled,
  step,
  type Informer,
  type KubeObject,
  type Manager,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { LruMap, sha256, sortedBy } from '@pentad/shared-runtime/data';
import { HttpClient } from '@pentad/shared-runtime/http';
import { AzureClusterIdentity, type AzureCluster } from '../api/resources.ts';
import { Allowance } from '../arm/allowance.ts';
import { createArm, type Arm } from '../arm/arm.ts';
import { CLOUDS, loadClouds, PUBLIC_CLOUD, type Cloud } from '../arm/clouds.ts';
import { sameText } from '../arm/id.ts';
import { transportOver } from '../arm/transport.ts';
import { allowsNamespace } from './allowed.ts';
import { openCertificate } from './certificate.ts';
import { requireTokenShared } from './consent.ts';
import { credentialFor, explaining, loginOf, needsSecret, type Login } from './credentials.ts';

/** Addresses to use instead of the cloud's own. */
export interface Endpoints {
  manager?: string;
  authority?: string;
}

/** An AzureCluster or an AzureManagedControlPlane. */
export type IdentityUser = KubeObject & {
  spec: Pick<AzureCluster['spec'], 'identityRef' | 'subscriptionID' | 'azureEnvironment'>;
};

/** A cluster's way into Azure. */
export interface Grant {
  identity: AzureClusterIdentity;
  /** The identity's, if it has one. */
  secret?: Secret;
  login: Login;
  arm: Arm;
}

interface Connection {
  arm: Arm;
  /** Of its certificate. */
  expiry?: Date;
}

const REMEMBERED = 512;
const CREDENTIAL_CLOUDS: Record<string, string> = { china: 'AzureChinaCloud', usgovernment: 'AzureUSGovernmentCloud' };

export function identityRefOf({ spec, metadata }: IdentityUser): ObjectRef {
  return { namespace: spec.identityRef?.namespace || metadata.namespace, name: spec.identityRef?.name ?? '' };
}

export function secretRefOf({ spec, metadata }: AzureClusterIdentity): ObjectRef {
  return { namespace: spec.clientSecret?.namespace || metadata.namespace, name: spec.clientSecret?.name ?? '' };
}

/** Turns a cluster's identity into clients, which clusters with the same login and subscription share. */
export class Access {
  readonly identities: Informer<AzureClusterIdentity>;
  readonly namespaces: Informer;
  readonly #manager: Manager;
  readonly #endpoints: Endpoints;
  readonly #http: HttpClient;
  readonly #direct: HttpClient;
  readonly #clients = new LruMap<string, Promise<Connection>>(REMEMBERED);
  readonly #expiries = new LruMap<string, Date | undefined>(REMEMBERED);
  readonly #allowances = new LruMap<string, Allowance>(REMEMBERED);

  constructor(manager: Manager, endpoints: Endpoints) {
    this.identities = manager.informer(AzureClusterIdentity);
    this.namespaces = manager.metadataInformer(Namespace);
    this.#manager = manager;
    this.#endpoints = endpoints;
    this.#http = manager.httpClient();
    // The metadata service answers only the machine itself, never a proxy.
    const env = { SSL_CERT_FILE: manager.env.SSL_CERT_FILE };
    this.#direct = new HttpClient({ clock: manager.clock, env, userAgent: 'infra-azure' });
    manager.onClose(() => this.#direct.close());
  }

  /** The identity may lie outside `--namespace`, where no cache sees it. */
  async findIdentity(cluster: IdentityUser): Promise<AzureClusterIdentity | undefined> {
    const ref = identityRefOf(cluster);
    if (!ref.name) return undefined;
    return this.identities.get(ref) ?? (await this.#manager.client.find(AzureClusterIdentity, ref));
  }

  /** When the certificate that the cluster last signed in with expires. */
  certificateExpiry(cluster: IdentityUser): Date | undefined {
    return this.#expiries.get(keyOf(identityRefOf(cluster)));
  }

  async grant(cluster: IdentityUser): Promise<Grant> {
    const identity = await this.#allowedIdentity(cluster);
    const subscription = cluster.spec.subscriptionID || this.#manager.env.AZURE_SUBSCRIPTION_ID;
    if (!subscription) {
      const message =
        `${cluster.kind} ${cluster.metadata.name} has no subscriptionID, which cannot be added later: ` +
        'create it again with one, or set AZURE_SUBSCRIPTION_ID for the controller';
      throw new Stalled('SubscriptionMissing', message);
    }
    const cloudName = cluster.spec.azureEnvironment || PUBLIC_CLOUD;
    const clouds = await step({ reason: 'CloudFileUnusable' }, () => loadClouds(this.#manager.env));
    const cloud = clouds.get(cloudName);
    if (!cloud) throw new Stalled('InvalidSpec', `azureEnvironment must be one of ${[...clouds.keys()].join(', ')}`);
    try {
      const secret = await this.#secretOf(identity);
      const login = await loginOf(identity.spec, secret, this.#manager.env);
      const fileCloud = CREDENTIAL_CLOUDS[identity.spec.userAssignedIdentityCredentialsCloudType?.toLowerCase() ?? ''];
      const { authority } = CLOUDS.get(fileCloud ?? cloudName) ?? cloud;
      const { arm, expiry } = await this.#connect(login, subscription, { ...cloud, authority });
      this.#expiries.set(keyOf(identity.metadata), expiry);
      return { identity, secret, login, arm };
    } catch (cause) {
      throw new Failure('IdentityUnusable', `Cannot use AzureClusterIdentity ${keyOf(identity.metadata)}`, { cause });
    }
  }

  /** For a kubeconfig's token: that of an identity for this client which allows the namespace, if there is one. Its own identities go first. */
  async loginAs(
    { tenantId, clientId }: Pick<Login, 'tenantId' | 'clientId'>,
    namespace: string,
  ): Promise<Login | undefined> {
    const fitting = this.identities
      .list()
      .filter(({ spec }) => sameText(spec.tenantID, tenantId) && sameText(spec.clientID, clientId))
      .filter((each) => this.#allows(each, namespace));
    // Anyone may write an identity with a Secret, and so put a wrong password in the way of others.
    const [identity] = sortedBy(fitting, ({ metadata, spec }) =>
      [metadata.namespace !== namespace, needsSecret(spec), metadata.creationTimestamp].join(),
    );
    if (identity) requireTokenShared(identity, namespace);
    return identity && loginOf(identity.spec, await this.#secretOf(identity), this.#manager.env);
  }

  /** For a login that only asks for tokens. */
  async credentialOf(login: Login): Promise<TokenCredential> {
    return (await this.#connect(login, 'none', CLOUDS.get(PUBLIC_CLOUD) as Cloud)).arm.credential;
  }

  async #allowedIdentity(cluster: IdentityUser): Promise<AzureClusterIdentity> {
    const named = `AzureClusterIdentity ${keyOf(identityRefOf(cluster))}`;
    const identity = await this.findIdentity(cluster);
    if (!identity)
      throw new Failure(
        'IdentityNotFound',
        `${named} does not exist: ${this.#adviceFor(identityRefOf(cluster), 'identityRef')}`,
      );
    const name = cluster.metadata.namespace ?? '';
    if (this.#allows(identity, name)) return identity;
    const message = `${named} does not allow the namespace ${name}: add that to its allowedNamespaces`;
    throw new Stalled('NamespaceNotAllowedByIdentity', message);
  }

  #allows({ spec }: AzureClusterIdentity, name: string): boolean {
    return allowsNamespace(spec, { name, labels: this.namespaces.get({ name })?.metadata.labels });
  }

  async #secretOf(identity: AzureClusterIdentity): Promise<Secret | undefined> {
    if (!needsSecret(identity.spec)) return undefined;
    const ref = secretRefOf(identity);
    if (!ref.name) throw new Error('it names no Secret: set its clientSecret.name');
    const secret = (await this.#manager.secrets().find(ref)) ?? (await this.#manager.client.find(Secret, ref));
    if (!secret) throw new Error(`its Secret ${keyOf(ref)} does not exist: ${this.#adviceFor(ref, 'clientSecret')}`);
    return secret;
  }

  /** Nothing can be created in a namespace that is being deleted. */
  #adviceFor({ namespace: name = '' }: ObjectRef, field: string): string {
    const namespace = this.namespaces.get({ name });
    if (!namespace || !isDeleting(namespace)) return `create it, or correct ${field}`;
    return `its namespace is being deleted, so create it in another one, and set ${field}.namespace`;
  }

  #connect(login: Login, subscription: string, cloud: Cloud): Promise<Connection> {
    const key = sha256(JSON.stringify([login, subscription, cloud]));
    const connection = this.#clients.obtain(key, async () => {
      const { manager = cloud.manager, authority } = this.#endpoints;
      const { origin } = new URL(manager);
      const httpClient =
        login.by === 'metadata'
          ? transportOver(this.#direct, 'a token')
          : transportOver(this.#http, 'a token', authority && new URL(authority).origin);
      // Not ended with one run, since others wait for the same connection.
      const certificate =
        login.by === 'certificate'
          ? await this.#manager.jobs.run(openCertificate, login, new AbortController().signal)
          : undefined;
      const authorityHost = authority ?? login.authority ?? cloud.authority;
      const credential = await credentialFor(login, { authorityHost, httpClient }, certificate);
      const principal = [subscription, login.tenantId, login.clientId].join('/').toLowerCase();
      const allowance = this.#allowances.obtain(principal, () => new Allowance(this.#manager.clock));
      const transport = allowance.over(transportOver(this.#http, 'Azure Resource Manager', origin));
      const arm = createArm({ subscription, cloud, origin, credential: explaining(credential, login), transport });
      return { arm, expiry: certificate ? new X509Certificate(certificate).validToDate : undefined };
    });
    connection.catch(() => this.#clients.delete(key));
    return connection;
  }
}
