import type { V1Container } from '@kubernetes/client-node';
import { sortedEntries } from '@pentad/shared-runtime/data';
import { parseDuration } from '@pentad/shared-runtime/time';
import type { ManagerOverride } from '../api/overrides.ts';

type Argument = [key: string, value: string | number | boolean | undefined];

const GATES = '--feature-gates';

/** As for the Go operator, a bare flag is no match: it stays, and the later argument wins. */
const indexOf = (args: readonly string[], key: string): number => args.findIndex((arg) => arg.startsWith(`${key}=`));

/** Rewrites the argument where it stands, or else appends it. */
export function setArgument(container: V1Container, key: string, value: string): void {
  const args = (container.args ??= []);
  const index = indexOf(args, key);
  args[index < 0 ? args.length : index] = `${key}=${value}`;
}

/** Changes the container in place. */
export function configureManager(container: V1Container, manager: ManagerOverride): void {
  for (const [key, value] of argumentsOf(manager, container.args ?? [])) {
    if (value !== undefined && value !== '') setArgument(container, key, String(value));
  }
  const { livenessEndpointName: liveness, readinessEndpointName: readiness } = manager.health ?? {};
  if (liveness && container.livenessProbe?.httpGet) container.livenessProbe.httpGet.path = `/${liveness}`;
  if (readiness && container.readinessProbe?.httpGet) container.readinessProbe.httpGet.path = `/${readiness}`;
  for (const [key, value] of sortedEntries(manager.additionalArgs)) {
    if (indexOf(container.args ?? [], key) >= 0) {
      throw new Error(`additionalArgs has ${key}, which is already set: change it in deployment.containers[].args`);
    }
    setArgument(container, key, value);
  }
}

function argumentsOf(manager: ManagerOverride, existing: readonly string[]): Argument[] {
  const { controller, health, metrics, webhook, verbosity } = manager;
  return [
    ...sortedEntries(controller?.groupKindConcurrency).map(([kind, count]): Argument => [
      `--${kind.toLowerCase()}-concurrency`,
      count,
    ]),
    ['--max-concurrent-reconciles', manager.maxConcurrentReconciles],
    ['--namespace', manager.cacheNamespace],
    ['--health-addr', health?.healthProbeBindAddress],
    ...electionArguments(manager),
    ['--metrics-bind-addr', metrics?.bindAddress],
    ['--diagnostics-address', metrics?.diagnosticsAddress],
    ['--insecure-diagnostics', metrics?.insecureDiagnostics || undefined],
    ['--webhook-host', webhook?.host],
    ['--webhook-port', webhook?.port],
    ['--webhook-cert-dir', webhook?.certDir],
    ['--sync-period', inSeconds(manager.syncPeriod, 'syncPeriod')],
    ['--profiler-address', manager.profilerAddress],
    ['--v', verbosity === 1 ? undefined : verbosity],
    [GATES, mergedGates(existing, manager.featureGates)],
  ];
}

function electionArguments({ leaderElection: election }: ManagerOverride): Argument[] {
  if (!election?.leaderElect) return [['--leader-elect', election?.leaderElect]];
  const { resourceNamespace, resourceName } = election;
  return [
    ['--leader-elect', true],
    ['--leader-election-id', resourceNamespace && resourceName && `${resourceNamespace}/${resourceName}`],
    ['--leader-elect-lease-duration', inSeconds(election.leaseDuration, 'leaderElection.leaseDuration')],
    ['--leader-elect-renew-deadline', inSeconds(election.renewDeadline, 'leaderElection.renewDeadline')],
    ['--leader-elect-retry-period', inSeconds(election.retryPeriod, 'leaderElection.retryPeriod')],
  ];
}

function inSeconds(duration: string | undefined, field: string): string | undefined {
  try {
    const seconds = duration ? Math.round(parseDuration(duration) / 1000) : 0;
    return seconds > 0 ? `${seconds}s` : undefined;
  } catch (cause) {
    throw new Error(`manager.${field}`, { cause });
  }
}

function mergedGates(args: readonly string[], gates: Record<string, boolean> = {}): string | undefined {
  if (Object.keys(gates).length === 0) return undefined;
  const existing = args[indexOf(args, GATES)]?.slice(GATES.length + 1).split(',') ?? [];
  const kept = existing
    .map((gate) => gate.trim())
    .filter((gate) => gate && !Object.hasOwn(gates, gate.split('=')[0] ?? ''));
  return [...kept, ...Object.entries(gates).map(([name, enabled]) => `${name}=${enabled}`)].sort().join();
}
