import { randomBytes, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  CustomResourceDefinition,
  isConditionTrue,
  Namespace,
  parseWith,
  type Client,
  type ClientOptions,
  type CrdManifest,
  type KubeObject,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { MANUAL_PREFIX } from '../core/scope.ts';
import { eventually } from '../eventually.ts';
import { run, type RunResult } from '../process/child.ts';
import { connect, kubeconfigText, type ClusterAccess, type Login } from './access.ts';
import { AuditLog } from './audit.ts';

/** YAML text with any number of documents, or the same already parsed. */
export type Manifests = string | readonly unknown[];

const manifestSchema = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
});
const tokenReplySchema = z.object({ status: z.object({ token: z.string() }) });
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
  async apply(manifests: Manifests, { namespace }: { namespace?: string } = {}): Promise<KubeObject[]> {
    const applied = [];
    for (const document of typeof manifests === 'string' ? parseYamlDocuments(manifests, 'a manifest') : manifests) {
      const manifest = parseWith(manifestSchema, document, 'a manifest');
      const kind = await this.client.discover(manifest);
      const home = kind.namespaced ? (namespace ?? manifest.metadata.namespace ?? 'default') : undefined;
      applied.push(await this.client.apply(kind, { ...manifest, metadata: { ...manifest.metadata, namespace: home } }));
    }
    return applied;
  }

  /** Applies CRDs and waits until they are served. */
  async installCrds(crds: readonly CrdManifest[]): Promise<void> {
    await Promise.all(crds.map((crd) => this.client.apply(CustomResourceDefinition, crd)));
    for (const { metadata, spec } of crds) {
      await eventually(async () => {
        const { status } = await this.client.get(CustomResourceDefinition, { name: metadata.name ?? '' });
        return isConditionTrue(status?.conditions, 'Established');
      });
      for (const { name } of spec.versions.filter(({ served }) => served)) {
        await eventually(() => this.client.discover({ apiVersion: `${spec.group}/${name}`, kind: spec.names.kind }));
      }
    }
  }

  /** Runs the real kubectl as the administrator, whatever its exit code. */
  kubectl(args: readonly string[], { input }: { input?: string } = {}): Promise<RunResult> {
    return run('kubectl', args, { input, env: { KUBECONFIG: this.kubeconfig, HOME: this.access.directory } });
  }

  async serviceAccountToken({ namespace = 'default', name }: ObjectRef): Promise<string> {
    const reply = await this.client.request({
      method: 'POST',
      path: `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`,
      resource: 'serviceaccounts/token',
      body: { spec: { expirationSeconds: TOKEN_LIFETIME_SECONDS } },
    });
    return parseWith(tokenReplySchema, reply, 'the token reply').status.token;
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
