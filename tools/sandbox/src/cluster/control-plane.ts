import { randomUUID } from 'node:crypto';
import { cp, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { Namespace } from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import { generatePrivateKey } from '@pentad/shared-runtime/pki';
import { Child } from '../process/child.ts';
import { freePort, LOOPBACK } from '../process/ports.ts';
import { CODE_CACHE } from '../process/quick-node.ts';
import { scratchDirectory, type Scratch } from '../process/scratch.ts';
import { connect, kubeconfigText, type ClusterAccess } from './access.ts';
import { AUDIT_POLICY, auditFile } from './audit.ts';
import { servingCertificate } from './certificates.ts';

export const ADMIN_USER = 'sandbox-admin';
export const CORE_USER = 'sandbox-cluster-api';

/** Go's garbage collector would take much of the CPU that the tests need. */
const FEWER_COLLECTIONS = { GOGC: '500', GOMEMLIMIT: '1GiB' };
/** A jest run keeps every core busy, so there it also does without idle threads and work that no test needs. */
const UNDER_TEST =
  CODE_CACHE === undefined
    ? undefined
    : {
        env: {
          GOGC: '800',
          GOMEMLIMIT: '1500MiB',
          GOMAXPROCS: String(Math.ceil(availableParallelism() / 2)),
          GODEBUG: 'gcshrinkstackoff=1',
        },
        apiServerFlags: [
          '--enable-priority-and-fairness=false',
          '--etcd-count-metric-poll-period=0',
          '--feature-gates=DeclarativeValidation=false,DetectCacheInconsistency=false,SizeBasedListCostEstimate=false',
        ],
      };
const CONTROLLERS = [
  'garbage-collector-controller',
  'namespace-controller',
  'serviceaccount-controller',
  'root-ca-certificate-publisher-controller',
  'clusterrole-aggregation-controller',
];

export interface ControlPlaneOptions {
  /** Added to the API server's, which they override. */
  apiServerArgs?: string[];
  /** More names and addresses for the API server's certificate. */
  hosts?: string[];
  /** More of kube-controller-manager's. */
  controllers?: string[];
}

/** etcd, kube-apiserver and kube-controller-manager, on loopback. */
export class ControlPlane implements AsyncDisposable {
  readonly access: ClusterAccess;
  readonly #scratch: Scratch;
  readonly #options: ControlPlaneOptions & { etcdUrl: string };
  readonly #programs = new Map<string, Child>();

  /** Starts all but the controller manager, which should wait for the CRDs: see `restartControllers`. */
  static async start(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
    const scratch = scratchDirectory();
    const server = `https://${LOOPBACK}:${await freePort()}`;
    const tokens = { token: randomUUID(), coreToken: randomUUID() };
    const access = { server, ...tokens, tls: await servingCertificate(options.hosts), directory: scratch.path };
    const plane = new ControlPlane(access, scratch, { ...options, etcdUrl: `http://${LOOPBACK}:${await freePort()}` });
    try {
      await writeConfiguration(access);
      await plane.#startEtcd();
      await plane.startApiServer();
      return plane;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  private constructor(access: ClusterAccess, scratch: Scratch, options: ControlPlaneOptions & { etcdUrl: string }) {
    this.access = access;
    this.#scratch = scratch;
    this.#options = options;
  }

  get programs(): Child[] {
    return [...this.#programs.values()];
  }

  /** A running garbage collector takes up to 40 s to notice a new CRD; a new one sees it at once. */
  async restartControllers(): Promise<void> {
    await this.#launch('kube-controller-manager', [
      '--kubeconfig=kubeconfig',
      '--root-ca-file=ca.crt',
      `--controllers=${[...CONTROLLERS, ...(this.#options.controllers ?? [])].join()}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=200',
      '--kube-api-burst=400',
      // This etcd is too old for streamed lists, so each would be refused and repeated as a plain one.
      '--feature-gates=WatchListClient=false',
    ]);
  }

  /** For measurements, which the garbage collector's own watches would disturb. */
  async stopControllers(): Promise<void> {
    await this.#programs.get('kube-controller-manager')?.kill();
  }

  async stopApiServer(): Promise<void> {
    await this.#programs.get('kube-apiserver')?.kill();
  }

  /** Starts it on the same port and data, ending the running one first. */
  async startApiServer(): Promise<void> {
    const { etcdUrl, apiServerArgs = [] } = this.#options;
    const server = await this.#launch('kube-apiserver', [...apiServerFlags(this.access, etcdUrl), ...apiServerArgs]);
    const client = connect(this.access).with({ timeoutMs: 5000 });
    try {
      await server.until(() => client.get(Namespace, { name: 'default' }));
      // The built-in roles are written just after it starts to serve.
      await server.until(async () => {
        const signal = AbortSignal.timeout(5000);
        await client.request({ method: 'GET', path: '/readyz', resource: 'readyz', signal }).catch(acceptPlainText);
      });
    } finally {
      await client.close();
    }
  }

  /** Drops etcd's history. The API server's cache keeps its own until it is restarted. */
  async compactEtcd(): Promise<void> {
    const revision = valueAt(await this.#askEtcd('kv/range', { key: 'AA==' }), ['header', 'revision']);
    await this.#askEtcd('kv/compaction', { revision, physical: true });
  }

  /** Copies etcd's data, and returns the function that takes the cluster back to this moment. */
  async snapshotEtcd(): Promise<() => Promise<void>> {
    const data = path.join(this.access.directory, 'etcd');
    const copy = `${data}-${randomUUID()}`;
    const etcd = this.#programs.get('etcd');
    etcd?.signal('SIGSTOP');
    await cp(data, copy, { recursive: true }).finally(() => etcd?.signal('SIGCONT'));
    return async () => {
      await Promise.all(this.programs.map((program) => program.kill()));
      await rm(data, { recursive: true });
      await rename(copy, data);
      await this.#startEtcd();
      await this.startApiServer();
      await this.restartControllers();
    };
  }

  async stop(): Promise<void> {
    await Promise.all(this.programs.map((program) => program.kill()));
    await this.#scratch[Symbol.asyncDispose]();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #startEtcd(): Promise<void> {
    const { etcdUrl } = this.#options;
    const peerUrl = `http://${LOOPBACK}:${await freePort()}`;
    const etcd = await this.#launch('etcd', [
      '--data-dir=etcd',
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      '--unsafe-no-fsync',
      // A lone member still waits out an election before it serves.
      '--heartbeat-interval=40',
      '--election-timeout=200',
      '--log-level=warn',
      '--logger=zap',
    ]);
    await etcd.until(() => this.#askEtcd('kv/range', { key: 'AA==' }));
  }

  async #askEtcd(call: string, body: object): Promise<unknown> {
    const request = { method: 'POST', body: JSON.stringify(body), signal: AbortSignal.timeout(10_000) };
    const response = await fetch(`${this.#options.etcdUrl}/v3/${call}`, request);
    if (!response.ok) throw new Error(`etcd refused ${call}: ${await response.text()}`);
    return response.json();
  }

  async #launch(program: string, args: string[]): Promise<Child> {
    const { directory } = this.access;
    await this.#programs.get(program)?.kill();
    const child = new Child(program, args, {
      cwd: directory,
      env: {
        ...FEWER_COLLECTIONS,
        ...UNDER_TEST?.env,
        ETCD_UNSUPPORTED_ARCH: process.arch === 'arm64' ? 'arm64' : undefined,
      },
      logFile: path.join(directory, 'logs', `${program}.log`),
    });
    this.#programs.set(program, child);
    return child;
  }
}

/** A healthy probe answers `ok`, which is not JSON. */
function acceptPlainText(error: unknown): void {
  if ((error as Error).name !== 'SyntaxError') throw error;
}

async function writeConfiguration(access: ClusterAccess): Promise<void> {
  const superuser = (token: string, name: string): string => `${token},${name},${name},system:masters\n`;
  const files = {
    'ca.crt': access.tls.ca,
    'tls.crt': access.tls.cert,
    'tls.key': access.tls.key,
    'token-signing.key': (await generatePrivateKey('p256')).export({ type: 'sec1', format: 'pem' }),
    'tokens.csv': superuser(access.token, ADMIN_USER) + superuser(access.coreToken, CORE_USER),
    'audit-policy.json': JSON.stringify(AUDIT_POLICY),
    kubeconfig: kubeconfigText(access, {}),
  };
  await mkdir(path.join(access.directory, 'logs'));
  for (const [name, text] of Object.entries(files)) await writeFile(path.join(access.directory, name), text);
}

function apiServerFlags({ server, directory }: ClusterAccess, etcdUrl: string): string[] {
  return [
    `--etcd-servers=${etcdUrl}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${new URL(server).port}`,
    // The `kubernetes` Service may not have a loopback endpoint.
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.96.0.0/16',
    '--cert-dir=.',
    '--tls-cert-file=tls.crt',
    '--tls-private-key-file=tls.key',
    '--token-auth-file=tokens.csv',
    '--authorization-mode=RBAC',
    '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
    '--allow-privileged',
    '--service-account-issuer=https://kubernetes.default.svc',
    '--service-account-key-file=token-signing.key',
    '--service-account-signing-key-file=token-signing.key',
    '--audit-policy-file=audit-policy.json',
    `--audit-log-path=${auditFile(directory)}`,
    '--audit-log-maxsize=100000',
    '--profiling=false',
    ...(UNDER_TEST?.apiServerFlags ?? []),
  ];
}
