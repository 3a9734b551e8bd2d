import { homedir } from 'node:os';
import path from 'node:path';
import type { Manager } from '@pentad/shared-runtime';
import { ArtifactCourier } from './flux/download.ts';
import { Notifier } from './flux/notifier.ts';
import { Certificates } from './pods/certificates.ts';
import { InProcessRunners } from './pods/in-process.ts';
import { PodWatcher } from './pods/pod-watcher.ts';
import { collectOldCertificates } from './pods/predecessors.ts';
import { RunnerPods } from './pods/runner-pods.ts';
import type { Runners } from './pods/runners.ts';
import { provider, type Flags } from './provider.ts';
import { Lookups } from './terraform/lookups.ts';
import type { Services } from './terraform/pass.ts';
import { WebhookCaller } from './terraform/webhooks.ts';

const MIB = 2 ** 20;

/** What the flags and the environment mean to a pass. */
export function servicesOf(manager: Manager, flags: Flags): Services {
  const { clock, env } = manager;
  const http = manager.httpClient();
  const setupTimeoutMs = flags['runner-rpc-timeout'];
  const userAgent = `${provider.name}/${provider.version}`;
  return {
    lookups: new Lookups(manager, { allowsCrossNamespace: flags['allow-cross-namespace-refs'] }),
    runners: env.INSECURE_LOCAL_RUNNER === '1' ? inProcess(manager, flags) : inPods(manager, flags),
    courier: new ArtifactCourier({
      http,
      clock,
      retries: flags['http-retry'],
      maxBytes: flags['artifact-max-size'] * MIB,
      timeoutMs: setupTimeoutMs,
      host: env.SOURCE_CONTROLLER_LOCALHOST,
    }),
    notifier: new Notifier(manager, flags['events-addr']),
    webhooks: new WebhookCaller({ clock, env, userAgent, certificateFolder: flags['plan-webhook-cert-dir'] }),
    http,
    allowsBreakingGlass: flags['allow-break-the-glass'],
    setupTimeoutMs,
    maxExtractedBytes: flags['artifact-max-extracted-size'] * MIB,
    localBackend: env.DISABLE_TF_K8S_BACKEND === '1',
  };
}

function inProcess(manager: Manager, flags: Flags): Runners {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = manager.env;
  const fallback = KUBERNETES_SERVICE_HOST ? undefined : path.join(homedir(), '.kube', 'config');
  const files = (flags.kubeconfig || KUBECONFIG) ?? fallback;
  // The CLI runs in another folder.
  const absolute = files?.split(path.delimiter).map((file) => path.resolve(file));
  return new InProcessRunners(manager, absolute?.join(path.delimiter));
}

function inPods(manager: Manager, flags: Flags): Runners {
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
    port: flags['runner-grpc-port'],
    maxMessageMiB: flags['runner-grpc-max-message-size'],
    tlsSecretName: certificates.secretName,
    useSubdomain: flags['use-pod-subdomain-resolution'],
    creationTimeoutMs: flags['runner-creation-timeout'],
    quotaRetry: flags['quota-retry-enabled'] ? quotaRetry : undefined,
  });
}
