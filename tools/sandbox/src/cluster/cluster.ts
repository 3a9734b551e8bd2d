import { randomBytes, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  Namespace,
  type Client,
  type ClientOptions,
  type CrdManifest,
  type KubeObject,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import { applyAll, installCrds, serviceAccountToken } from '@pentad/shared-runtime/testing';
import { MANUAL_PREFIX } from '../core/scope.ts';
import { BRIEF_CLI, run, type RunResult } from '../process/child.ts';
import { connect, kubeconfigText, type ClusterAccess, type Login } from './access.ts';
import { AuditLog } from './audit.ts';

/** YAML text with any number of documents, or the same already parsed. */
export type Manifests = string | readonly unknown[];

const TOKEN_LIFETIME_SECONDS = 365 * 86_400;

/** An administrator's hold on a running control plane, whoever started it. */
export class ClusterAdmin {
  readonly access: ClusterAccess;
  readonly client: Client;
  readonly audit: AuditLog;
  /** The path of the administrator's kubeconfig. */
  readonly kubeconfig: string;

  constructor(access: ClusterAccess) {
    this.access = access;
    this.client = connect(access);
    this.audit = new AuditLog(access.directory);
    this.kubeconfig = path.join(access.directory, 'kubeconfig');
  }

  /** Makes a namespace that no one else uses. With `core: false` the test plays Cluster API core in it. */
  async namespace({ core = true }: { core?: boolean } = {}): Promise<string> {
    const name = `${core ? 'test-' : MANUAL_PREFIX}${randomBytes(5).toString('hex')}`;
    await this.client.create(Namespace, { metadata: { name } });
    return name;
  }

  /** Makes an empty folder that goes with the control plane. */
  directory(): string {
    const directory = path.join(this.access.directory, 'scratch', randomUUID());
    mkdirSync(directory, { recursive: true });
    return directory;
  }

  /** Applies server-side, in order. `namespace` replaces the manifests' own. */
  apply(manifests: Manifests, { namespace }: { namespace?: string } = {}): Promise<KubeObject[]> {
    const documents = typeof manifests === 'string' ? parseYamlDocuments(manifests, 'a manifest') : manifests;
    return applyAll(this.client, documents, namespace);
  }

  /** Applies CRDs and waits until they are served. */
  installCrds(crds: readonly CrdManifest[]): Promise<void> {
    return installCrds(this.client, crds);
  }

  /** Runs the real kubectl as the administrator, whatever its exit code. */
  kubectl(args: readonly string[], { input }: { input?: string } = {}): Promise<RunResult> {
    return run('kubectl', args, {
      input,
      env: { ...BRIEF_CLI, KUBECONFIG: this.kubeconfig, HOME: this.access.directory },
    });
  }

  serviceAccountToken(account: ObjectRef): Promise<string> {
    return serviceAccountToken(this.client, account, TOKEN_LIFETIME_SECONDS);
  }

  /** A self-contained kubeconfig: the administrator's, unless another token or server is given. */
  kubeconfigText(login: Login = {}): string {
    return kubeconfigText(this.access, login);
  }

  writeKubeconfig(login: Login = {}): string {
    const file = path.join(this.directory(), 'kubeconfig');
    writeFileSync(file, this.kubeconfigText(login));
    return file;
  }

  /** Another client, for the caller to close. */
  connect(options: Login & Partial<ClientOptions> = {}): Client {
    return connect(this.access, options);
  }
}
