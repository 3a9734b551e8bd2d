import {
  ADOPT_ANNOTATION,
  annotate,
  annotationsChanged,
  anyOf,
  generationChanged,
  hasFinalizer,
  holdWhileNeeded,
  neededBy,
  PAUSED,
  pauseReason,
  READY,
  Stalled,
  step,
  type KubeObject,
  type ObjectRef,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import type { CAPIProvider } from '../api/capi-provider.ts';
import {
  CREDENTIALS_MAPPED,
  HOLD_FINALIZER,
  INSTALLED,
  LATEST_VERSION,
  PREFLIGHT,
  PROVIDER_FINALIZER,
  RANCHER_CERTIFICATES,
  UPGRADED,
} from '../api/names.ts';
import { PROVIDER_TYPES, providerName } from '../api/provider-types.ts';
import { inventoryRef, loadInventory } from '../apply/inventory.ts';
import { INVALID_TOKEN } from '../source/github-api.ts';
import { FETCH_FAILURE, versionIn } from '../source/source.ts';
import { checkProvider, checkVersion } from './checks.ts';
import { configure } from './configure.ts';
import { CHECK_FAILURE, install, repairInstalled } from './install.ts';
import type { ProviderLookups } from './lookups.ts';
import { inertFields, phaseOf, repairConditions, statusOf, summarize } from './status.ts';
import { uninstall } from './uninstall.ts';
import { followPin, isUpgrading } from './versions.ts';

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
      owned: [PREFLIGHT, INSTALLED, UPGRADED, READY, PAUSED, CREDENTIALS_MAPPED, LATEST_VERSION, RANCHER_CERTIFICATES],
      observedGeneration: false,
      readyOnSuccess: false,
    },
    annotations: [],
    paused: (provider) => pauseReason(provider, undefined),
    finalizer: {
      name: PROVIDER_FINALIZER,
      deferred: true,
      destroys: () => true,
      cleanup: (run) => uninstall(run, lookups),
    },
    async reconcile(run) {
      const status = statusOf(run.object);
      repairConditions(status);
      status.name = providerName(run.object);
      await converge(run, lookups, options);
    },
    summarize: (run, setback) => summarize(run, lookups.deploymentsOf(run.object), setback),
  };
}

/** Keeps a provider's inventory until its objects are removed, also while its namespace is being deleted. */
export function inventoryHolder({ providers, secrets }: ProviderLookups): Reconciler<KubeObject> {
  const needs = (provider: CAPIProvider): ObjectRef[] =>
    hasFinalizer(provider, PROVIDER_FINALIZER) ? [inventoryRef(provider)] : [];
  return holdWhileNeeded({ finalizer: HOLD_FINALIZER, held: secrets.informer, needs: [neededBy(providers, needs)] });
}

async function converge(run: Run<CAPIProvider>, lookups: ProviderLookups, options: ProviderOptions): Promise<void> {
  const provider = run.object;
  const knownUrl = knownUrlOf(provider, lookups);
  applyPin(run, knownUrl);
  const variables = await step(CONFIG_FAILURE, () => configure(run, lookups));
  const inventory = await step(CHECK_FAILURE, () => loadInventory(run.client, provider));
  const [others, elsewhere] = [lookups.othersThan(provider), lookups.deploymentsElsewhere(provider)];
  const [isKnown, isRunning] = [knownUrl !== undefined, lookups.deploymentsOf(provider).length > 0];
  checkProvider(provider, { others, elsewhere, isKnown, isRunning, appliedVersion: inventory?.version });
  await passPreflight(run);

  try {
    const release = await step(FETCH_FAILURE, () => lookups.releases.locate(run, { variables, knownUrl }));
    if (provider.spec.version === undefined) await storeVersion(run, release.version, inventory?.version);
    await install(run, { ...options, lookups, release, variables, inventory });
  } catch (error) {
    if (isUpgrading(provider)) await repairInstalled(run, { ...options, lookups, variables });
    throw error;
  }
  markInstalled(run, lookups);
}

/** Before anything is applied, so that the version never floats. */
async function storeVersion(run: Run<CAPIProvider>, version: string, appliedVersion?: string): Promise<void> {
  const provider = run.object;
  checkVersion({ ...provider, spec: { ...provider.spec, version } }, appliedVersion);
  provider.spec.version = version;
  await run.flush();
}

function knownUrlOf(provider: CAPIProvider, { settings }: ProviderLookups): string | undefined {
  const type = PROVIDER_TYPES.get(provider.spec.type)?.clusterctlType;
  if (type) return settings.findProvider({ type, name: providerName(provider) })?.url;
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
  if (!status.installedVersion) {
    run.conditions.set({ type: READY, status: 'False', reason: 'Installing', message: 'Getting the components' });
  }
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
  annotate(provider, ADOPT_ANNOTATION, undefined);
  status.installedVersion = version;
  status.observedGeneration = provider.metadata.generation;
}
