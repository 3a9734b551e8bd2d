import path from 'node:path';
import { isJsonObject, type JsonObject } from '@pentad/shared-runtime/data';
import type { ClusterAdmin } from '../cluster/cluster.ts';
import { Child } from '../process/child.ts';
import { freePort, LOOPBACK } from '../process/ports.ts';
import { QUICK_NODE } from '../process/quick-node.ts';
import type { InstalledProvider, Services } from './installed.ts';

export interface LaunchOptions {
  /** Its `--namespace`. Tests that share a control plane always set it. */
  namespace?: string;
  /** One of the bundle's commands that is a controller too. */
  command?: string;
  /** Come last, so they override the sandbox's own. */
  args?: string[];
  env?: Record<string, string | undefined>;
  services?: Services;
  /** Reaches the API server through this fault proxy. */
  proxy?: { url: string };
  /** Takes a Lease, which instances with the same `namespace` share. */
  leaderElect?: boolean;
  /** Serves the registered webhooks, which only one instance can do. */
  webhooks?: boolean;
  /** With `false`, does not wait for /readyz: for an instance that is meant to fail or to be killed early. */
  wait?: boolean;
}

/** A provider's bundle, running under its own ServiceAccount. */
export class ControllerProcess extends Child {
  /** Its name in the audit log. */
  readonly user: string;
  readonly healthUrl: string;
  readonly metricsUrl: string;

  static async spawn(
    cluster: ClusterAdmin,
    provider: InstalledProvider,
    options: LaunchOptions,
  ): Promise<ControllerProcess> {
    const { namespace, services, proxy, leaderElect, webhooks } = options;
    const addresses = { health: `${LOOPBACK}:${await freePort()}`, metrics: `${LOOPBACK}:${await freePort()}` };
    const home = cluster.directory();
    const args = [
      ...(options.command === undefined ? provider.args : [options.command]),
      `--kubeconfig=${cluster.writeKubeconfig({ token: provider.token, server: proxy?.url })}`,
      `--health-addr=${addresses.health}`,
      `--diagnostics-address=${addresses.metrics}`,
      '--insecure-diagnostics',
      '--logging-format=json',
      `--webhook-host=${LOOPBACK}`,
      `--webhook-port=${(webhooks ? provider.webhookPort : undefined) ?? 0}`,
      `--webhook-cert-dir=${cluster.access.directory}`,
      `--leader-elect=${leaderElect ?? false}`,
      ...(namespace === undefined ? [] : [`--namespace=${namespace}`, `--leader-election-id=${namespace}`]),
      ...(services?.args ?? []),
      ...(options.args ?? []),
    ];
    const pod = { HOME: home, TMPDIR: home, POD_NAMESPACE: provider.namespace };
    const env = { ...pod, ...provider.env, ...services?.env, ...options.env };
    const logFile = path.join(cluster.access.directory, 'logs', `${provider.name}.log`);
    return new ControllerProcess(provider, { args, env, home, logFile, ...addresses });
  }

  private constructor(provider: InstalledProvider, { args, env, home, logFile, health, metrics }: Invocation) {
    const main = path.join(provider.dist, 'main.mjs');
    super(QUICK_NODE, [main, ...args], { name: provider.name, cwd: home, env, logFile });
    this.user = provider.user;
    this.healthUrl = `http://${health}`;
    this.metricsUrl = `http://${metrics}/metrics`;
  }

  /** Its log records so far. `output` has the raw text. */
  get logs(): JsonObject[] {
    return this.output.split('\n').flatMap(parseRecord);
  }

  async ready(): Promise<void> {
    await this.until(async () => (await read(`${this.healthUrl}/readyz`)) === 'ok');
  }

  metrics(): Promise<string> {
    return read(this.metricsUrl);
  }

  /** The sum of the series called `name` that have these labels. It throws when there is none. */
  async metric(name: string, labels: Record<string, string> = {}): Promise<number> {
    const series = (await this.metrics())
      .split('\n')
      .filter((line) => line.split(/[{ ]/, 1)[0] === name)
      .filter((line) => Object.entries(labels).every(([label, value]) => line.includes(`${label}="${value}"`)));
    if (series.length === 0) throw new Error(`${this.name} has no series ${name} ${JSON.stringify(labels)}`);
    return series.reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
  }
}

interface Invocation {
  args: string[];
  env: Record<string, string | undefined>;
  home: string;
  logFile: string;
  health: string;
  metrics: string;
}

async function read(url: string): Promise<string> {
  const response = await fetch(url, { headers: { connection: 'close' }, signal: AbortSignal.timeout(20_000) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return text.trim();
}

function parseRecord(line: string): JsonObject[] {
  try {
    return [JSON.parse(line)].filter(isJsonObject);
  } catch {
    return [];
  }
}
