import { homedir } from 'node:os';
import path from 'node:path';
import { SetupError, type Manager } from '@pentad/shared-runtime';
import { tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { Flags } from '../provider.ts';
import { Certificates } from './certificates.ts';
import { InProcessRunners } from './in-process.ts';
import { PodWatcher } from './pod-watcher.ts';
import { collectOldCertificates } from './predecessors.ts';
import { RunnerPods } from './runner-pods.ts';
import type { Runners } from './runners.ts';
import type { Waits } from './waits.ts';

export function createRunners(manager: Manager, flags: Flags, waits: Waits): Runners {
  return manager.env.INSECURE_LOCAL_RUNNER === '1' ? inProcess(manager, flags) : inPods(manager, flags, waits);
}

function inProcess(manager: Manager, flags: Flags): Runners {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = manager.env;
  const fallback = KUBERNETES_SERVICE_HOST ? undefined : path.join(homedir(), '.kube', 'config');
  const files = (flags.kubeconfig || KUBECONFIG) ?? fallback;
  // The CLI runs in another folder.
  const absolute = files?.split(path.delimiter).map((file) => path.resolve(file));
  return new InProcessRunners(manager, absolute?.join(path.delimiter));
}

const quantities = z.record(z.string(), z.coerce.string()).optional();
const resourcesSchema = z.strictObject({ requests: quantities, limits: quantities });

function resourcesOf(json: string | undefined): z.output<typeof resourcesSchema> {
  // A Pod with no requests is the first that a node evicts.
  if (!json) return { requests: { cpu: '100m', memory: '128Mi' } };
  const { data } = resourcesSchema.safeParse(tryParseJson(json));
  if (!data) throw new SetupError('RUNNER_POD_RESOURCES must be a JSON object with requests and limits');
  return data;
}

function inPods(manager: Manager, flags: Flags, waits: Waits): Runners {
  const { env } = manager;
  const pods = new PodWatcher(manager);
  const checkPeriodMs = flags['cert-rotation-check-frequency'];
  const certificates = new Certificates(manager, {
    validityMs: flags['ca-cert-validity-duration'],
    marginMs: 4 * checkPeriodMs,
    clusterDomain: flags['cluster-domain'],
    shard: `${flags['leader-election-id']} ${flags['watch-filter']}`,
  });
  manager.addTask(collectOldCertificates(manager, pods, checkPeriodMs));
  const quotaRetry = { delayMs: flags['quota-retry-delay'], jitterFactor: flags['quota-retry-jitter-factor'] };
  return new RunnerPods({
    pods,
    certificates,
    env,
    image: env.RUNNER_POD_IMAGE ?? '',
    ownImage: env.RUNNER_INSTALLER_IMAGE ?? env.RUNNER_POD_IMAGE ?? '',
    resources: resourcesOf(env.RUNNER_POD_RESOURCES),
    port: flags['runner-grpc-port'],
    maxMessageMiB: flags['runner-grpc-max-message-size'],
    tlsSecretName: certificates.secretName,
    useSubdomain: flags['use-pod-subdomain-resolution'],
    creationTimeoutMs: flags['runner-creation-timeout'],
    setupTimeoutMs: flags['runner-rpc-timeout'],
    waits,
    quotaRetry: flags['quota-retry-enabled'] ? quotaRetry : undefined,
  });
}
