import {
  describeError,
  generationChanged,
  anyOf,
  annotationsChanged,
  isConflict,
  ReconcileError,
  Stalled,
  step,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import type { CAPIProvider } from '../api/capi-provider.ts';
import {
  CREDENTIALS_MAPPED,
  INSTALLED,
  LATEST_VERSION,
  PREFLIGHT,
  PROVIDER_FINALIZER,
  RANCHER_CERTIFICATES,
  READY,
  UPGRADED,
} from '../api/names.ts';
import { PROVIDER_TYPES, providerName } from '../api/provider-types.ts';
import { findProvider } from '../clusterctl/config.ts';
import { INVALID_TOKEN } from '../source/github-api.ts';
import { FETCH_FAILURE, versionIn } from '../source/source.ts';
import { configure } from './configure.ts';
import { install } from './install.ts';
import type { ProviderLookups } from './lookups.ts';
import { checkVersion, preflight } from './preflight.ts';
import { inertFields, phaseOf, readinessOf, repairConditions, statusOf } from './status.ts';
import { uninstall } from './uninstall.ts';
import { followPin, isUpgrading, UPGRADE_FAILED } from './versions.ts';

export interface ProviderOptions {
  rancherCertificates: boolean;
}

const CONFIG_FAILURE = { reason: 'InstallFailed', message: 'Cannot write the config Secret', conditions: [INSTALLED] };
// More than a cluster has providers, so that a slow download delays nobody else.
const CONCURRENCY = 64;

export function providerReconciler(lookups: ProviderLookups, options: ProviderOptions): Reconciler<CAPIProvider> {
  return {
    for: lookups.providers,
    when: anyOf(generationChanged, annotationsChanged),
    watches: lookups.watches(),
    watchFilter: false,
    concurrency: CONCURRENCY,
    backoff: { baseMs: 500, maxMs: 120_000 },
    status: {
      owned: [PREFLIGHT, INSTALLED, UPGRADED, READY, CREDENTIALS_MAPPED, LATEST_VERSION, RANCHER_CERTIFICATES],
      observedGeneration: false,
      readyOnSuccess: false,
    },
    finalizer: { name: PROVIDER_FINALIZER, cleanup: (run) => uninstall(run, lookups) },
    async reconcile(run) {
      const status = statusOf(run.object);
      repairConditions(status);
      status.name = providerName(run.object);
      try {
        await converge(run, lookups, options);
      } catch (error) {
        showSetback(run, error);
        throw error;
      } finally {
        // Whatever became of this run, what is installed goes on running, and others wait on its being Ready.
        const readiness = readinessOf(lookups.deploymentsOf(run.object), run.conditions.isTrue(INSTALLED));
        if (status.installedVersion) run.conditions.set(readiness);
        status.phase = phaseOf(status);
      }
    },
  };
}

async function converge(run: Run<CAPIProvider>, lookups: ProviderLookups, options: ProviderOptions): Promise<void> {
  const provider = run.object;
  const knownUrl = knownUrlOf(provider, lookups);
  applyPin(run, knownUrl);
  const variables = await step(CONFIG_FAILURE, () => configure(run, lookups));
  preflight(provider, { others: lookups.othersThan(provider), isKnown: knownUrl !== undefined });
  await passPreflight(run);

  const release = await step(FETCH_FAILURE, () => lookups.releases.locate(run, { variables, knownUrl }));
  if (provider.spec.version === undefined) {
    checkVersion({ ...provider, spec: { ...provider.spec, version: release.version } });
    // Stored before anything is applied, so that the version never floats.
    provider.spec.version = release.version;
    await run.flush();
  }
  await install(run, { ...options, lookups, release, variables });
  markInstalled(run, lookups);
}

function knownUrlOf(provider: CAPIProvider, { settings }: ProviderLookups): string | undefined {
  const type = PROVIDER_TYPES.get(provider.spec.type)?.clusterctlType;
  if (type) return findProvider(settings.overrides, { type, name: providerName(provider) })?.url;
  const message = `spec.type is "${provider.spec.type}", which is none of ${[...PROVIDER_TYPES.keys()].join(', ')}`;
  throw new Stalled('UnknownProvider', message, { conditions: [INSTALLED] });
}

function applyPin(run: Run<CAPIProvider>, knownUrl = ''): void {
  const { spec } = run.object;
  const { version, report } = followPin(spec, versionIn(knownUrl));
  run.conditions.set(report);
  if (version === spec.version) return;
  spec.version = version;
  run.event({ type: 'Normal', reason: report.reason, message: report.message ?? '' });
}

/** Shows it at once, since a download may follow. */
async function passPreflight(run: Run<CAPIProvider>): Promise<void> {
  // Only that download can tell whether the token is still bad, and a flush would flip the condition on each try.
  const isDoubtful = run.conditions.get(PREFLIGHT)?.reason === INVALID_TOKEN;
  const isNews = !run.conditions.isTrue(PREFLIGHT);
  run.conditions.setTrue(PREFLIGHT, 'PreflightChecksPassed');
  if (!isNews || isDoubtful) return;
  const status = statusOf(run.object);
  status.phase = phaseOf(status);
  await run.flush();
}

function markInstalled(run: Run<CAPIProvider>, lookups: ProviderLookups): void {
  const { object: provider, conditions } = run;
  const status = statusOf(provider);
  const { version = '' } = provider.spec;
  if (status.installedVersion !== version) {
    const reason = isUpgrading(provider) ? UPGRADED : INSTALLED;
    if (reason === UPGRADED) conditions.setTrue(UPGRADED, UPGRADED, `Upgraded to ${version}`);
    run.event({ type: 'Normal', reason, message: `Applied ${version}` });
  }
  // An upgrade that failed and was taken back.
  if (!conditions.isTrue(UPGRADED)) conditions.remove(UPGRADED);
  const inert = inertFields(provider, lookups.deploymentsOf(provider));
  conditions.setTrue(INSTALLED, INSTALLED, inert.length > 0 ? `These have no effect: ${inert.join(', ')}` : undefined);
  status.installedVersion = version;
  status.observedGeneration = provider.metadata.generation;
}

/** The runtime does this too, but only after the phase has been worked out from the conditions. */
function showSetback({ object: provider, conditions, signal }: Run<CAPIProvider>, error: unknown): void {
  if (!(error instanceof ReconcileError) || isConflict(error) || signal.aborted) return;
  const report = { status: 'False', reason: error.reason, message: describeError(error) } as const;
  for (const type of error.conditions ?? []) conditions.set({ type, ...report });
  if (!provider.status?.installedVersion) conditions.set({ type: READY, ...report });
  if (isUpgrading(provider)) conditions.set({ type: UPGRADED, ...report, reason: UPGRADE_FAILED });
}
