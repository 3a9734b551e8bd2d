import { Edits, podNamespace, type Manager } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import type { Terraform } from './api/resources.ts';
import { ArtifactDownloader } from './flux/download.ts';
import { Notifier } from './flux/notifier.ts';
import { createRunners } from './pods/create-runners.ts';
import type { Runners } from './pods/runners.ts';
import { Waits } from './pods/waits.ts';
import { provider, type Flags } from './provider.ts';
import { Backups } from './state/backups.ts';
import { Claims } from './state/claims.ts';
import { LatestStates } from './state/latest.ts';
import { HealthChecks } from './terraform/health.ts';
import { Lookups } from './terraform/lookups.ts';
import { PassDurations } from './terraform/metrics.ts';
import { WebhookCaller } from './terraform/webhooks.ts';

/** What all runs share. */
export interface Services {
  lookups: Lookups;
  runners: Runners;
  waits: Waits;
  downloader: ArtifactDownloader;
  notifier: Notifier;
  webhooks: WebhookCaller;
  health: HealthChecks;
  edits: Edits<Terraform>;
  claims: Claims;
  backups: Backups;
  latestStates: LatestStates;
  durations: PassDurations;
  concurrency: number;
  planConcurrency: number;
  allowsBreakingGlass: boolean;
  setupTimeoutMs: number;
  maxExtractedBytes: number;
  /** An object that names no backend gets the local one. */
  localBackend: boolean;
}

export function servicesOf(manager: Manager, flags: Flags): Services {
  const { clock, env } = manager;
  const http = manager.httpClient();
  const setupTimeoutMs = flags['runner-rpc-timeout'];
  const userAgent = `${provider.name}/${provider.version}`;
  const lookups = new Lookups(manager, { allowsCrossNamespace: flags['allow-cross-namespace-refs'] });
  const namespaces = [env.RUNTIME_NAMESPACE, podNamespace(env), flags['leader-election-namespace'], flags.namespace];
  const ownNamespace = namespaces.find(Boolean) ?? 'default';
  const waits = new Waits({ applies: flags.concurrent, plans: flags['concurrent-plans'] });
  return {
    lookups,
    waits,
    edits: new Edits(lookups.objects),
    latestStates: new LatestStates(),
    claims: new Claims(manager.client, ownNamespace),
    backups: new Backups(manager.client, ownNamespace),
    runners: createRunners(manager, flags, waits),
    downloader: new ArtifactDownloader({
      http,
      clock,
      retries: flags['http-retry'],
      maxBytes: flags['artifact-max-size'] * MIB,
      timeoutMs: setupTimeoutMs,
      host: env.SOURCE_CONTROLLER_LOCALHOST,
    }),
    notifier: new Notifier(manager, flags['events-addr']),
    webhooks: new WebhookCaller({
      clock,
      env,
      userAgent,
      jobs: manager.jobs,
      certificateFolder: flags['plan-webhook-cert-dir'],
    }),
    health: new HealthChecks(manager, http),
    durations: new PassDurations(manager.metrics),
    concurrency: flags.concurrent,
    planConcurrency: flags['concurrent-plans'],
    allowsBreakingGlass: flags['allow-break-the-glass'],
    setupTimeoutMs,
    maxExtractedBytes: flags['artifact-max-extracted-size'] * MIB,
    localBackend: env.DISABLE_TF_K8S_BACKEND === '1',
  };
}
