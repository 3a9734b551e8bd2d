import {
  beside,
  ConfigMap,
  describeError,
  Failure,
  isHandledByRuntime,
  keyOf,
  Stalled,
  step,
  Waiting,
  type KubeObject,
  type Run,
} from '@pentad/shared-runtime';
import { setValueAt } from '@pentad/shared-runtime/data';
import manifest from '../../package.json' with { type: 'json' };
import type { CAPIProvider } from '../api/capi-provider.ts';
import { INSTALLED, RANCHER_CERTIFICATES, UPGRADED } from '../api/names.ts';
import { configSecretName, providerLabel } from '../api/provider-types.ts';
import { applyBundle, restoreBundle, type Bundle } from '../apply/apply.ts';
import { BundleKinds } from '../apply/bundle-kinds.ts';
import { digestOf, RESTARTED_AT_PATH } from '../apply/fields.ts';
import { findIntact } from '../apply/installed.ts';
import { loadInventory, type Inventory } from '../apply/inventory.ts';
import { READ_COMPONENTS, receive, RENDER_COMPONENTS } from '../render/jobs.ts';
import { Deployment } from '../render/kinds.ts';
import type { Manifest } from '../render/manifest.ts';
import type { Variables } from '../render/substitute.ts';
import { contractOf } from '../source/metadata.ts';
import type { StoredRelease } from '../source/selected.ts';
import { FETCH_FAILURE, unavailable } from '../source/source.ts';
import { releaseIn, type PackedRelease } from '../source/stored.ts';
import { deleteLeftovers } from './leftovers.ts';
import { additionalManifestsRef, type ProviderLookups } from './lookups.ts';
import { redact } from './redact.ts';
import { statusOf } from './status.ts';
import { checkUpgrade, isUpgrading, UPGRADE_FAILED } from './versions.ts';

const LARGE_BUNDLE_LENGTH = 256 * 1024;

/** A failed read says nothing about what is installed, so it changes no condition but `Ready`. */
export const CHECK_FAILURE = { reason: 'CheckFailed', message: 'Cannot check the installed objects', conditions: [] };

interface Settings {
  lookups: ProviderLookups;
  variables: Variables;
  rancherCertificates: boolean;
}

interface Installation extends Settings {
  release: StoredRelease;
  inventory: Inventory | undefined;
}

/** Installs, upgrades or repairs the provider. If nothing has changed on either side, it only reads metadata. */
export async function install(run: Run<CAPIProvider>, installation: Installation): Promise<void> {
  const provider = run.object;
  const { lookups, release, inventory } = installation;
  const status = statusOf(provider);
  const wasInstalled = status.installedVersion !== undefined;
  const inputs = inputsOf(provider, installation);
  const isCurrent = inventory?.inputs === inputs && status.installedVersion === release.version && !!status.contract;
  const isSettled = isCurrent && (await step(CHECK_FAILURE, () => isIntact(run, installation, inventory)));
  const failed = isUpgrading(provider)
    ? { reason: UPGRADE_FAILED, conditions: [UPGRADED] }
    : { reason: 'InstallFailed', conditions: [INSTALLED] };
  try {
    if (!isSettled) status.contract = await renderAndApply(run, installation, { inputs, inventory });
    await deleteLeftovers(run, lookups, release);
    await followCertificateMode(run, installation, wasInstalled);
  } catch (error) {
    if (error instanceof Waiting || isHandledByRuntime(error, run.signal)) throw error;
    // Without its cause, which would bring back what is hidden here.
    const message = redact(describeError(error), installation.variables, status.variables);
    // An error from a job has lost its conditions.
    if (error instanceof Stalled)
      throw new Stalled(error.reason, message, { conditions: error.conditions ?? [INSTALLED] });
    if (error instanceof Failure) throw error;
    throw new Failure(failed.reason, `Cannot apply ${release.version}: ${message}`, failed);
  }
}

/** ConfigMaps count by their version, so that they are read only when they have changed. */
function inputsOf(provider: CAPIProvider, { lookups, release, variables, rancherCertificates }: Installation): string {
  const additional = additionalManifestsRef(provider);
  const stamp = (object: KubeObject | undefined): unknown => [object?.metadata.uid, object?.metadata.resourceVersion];
  return digestOf({
    controller: manifest.version,
    provider: [provider.metadata.uid, provider.spec],
    sources: [stamp(release.configMap), additional && stamp(lookups.configMaps.get(additional))],
    variables: Object.fromEntries(variables),
    images: lookups.settings.imagesOf(providerLabel(provider)),
    rancherCertificates,
  });
}

async function isIntact(
  { client, object }: Run<CAPIProvider>,
  { lookups }: Settings,
  { entries, sharedWith = [] }: Inventory,
): Promise<boolean> {
  const others = lookups.othersThan(object).map(providerLabel);
  if (!sharedWith.every((label) => others.includes(label))) return false;
  return (await findIntact(client, object.metadata.namespace, entries)).size === entries.length;
}

/** Returns the contract that the provider now meets. */
async function renderAndApply(
  run: Run<CAPIProvider>,
  installation: Installation,
  state: { inputs: string; inventory: Inventory | undefined },
): Promise<string> {
  const { object: provider, client } = run;
  const { lookups, release } = installation;
  let contract = '';
  const load = async (): Promise<PackedRelease> => {
    const files = await step(FETCH_FAILURE, async () =>
      releaseIn(await client.get(ConfigMap, release.configMap.metadata)),
    );
    contract = contractOf(files.metadata, release.version);
    if (isUpgrading(provider)) checkUpgrade(provider, contract, lookups.othersThan(provider));
    return files;
  };
  await withBundle(run, { ...installation, load }, (bundle) => applyBundle(run, { ...state, ...bundle }));
  return contract;
}

/** While an upgrade is held up, repairs the installed version. A failure here must not hide the upgrade's own. */
export async function repairInstalled(run: Run<CAPIProvider>, settings: Settings): Promise<void> {
  const { object: provider, client } = run;
  const { installedVersion = '', variables: shown } = statusOf(provider);
  try {
    const inventory = await loadInventory(client, provider);
    // Without inputs it is half-way between two versions, and the upgrade's next try writes everything.
    if (!inventory?.inputs || (await isIntact(run, settings, inventory))) return;
    const configMap = settings.lookups.releases.atHand(provider, installedVersion);
    if (!configMap) return;
    const load = async (): Promise<PackedRelease> => releaseIn(await client.get(ConfigMap, configMap.metadata));
    await withBundle(run, { ...settings, load }, (bundle) => restoreBundle(run, { ...bundle, inventory }));
  } catch (error) {
    if (run.signal.aborted) throw error;
    if (settings.lookups.edits.isOvertaken(provider)) return;
    const cause = redact(describeError(error), settings.variables, shown);
    run.log.warn({ cause }, `cannot repair ${installedVersion} while its upgrade is held up`);
  }
}

/** Large bundles take turns, since memory holds one of the largest. One that waits holds neither its files nor a worker. */
async function withBundle(
  run: Run<CAPIProvider>,
  { load, ...settings }: Settings & { load: () => Promise<PackedRelease> },
  use: (bundle: Pick<Bundle, 'objects' | 'otherLabels'>) => Promise<void>,
): Promise<void> {
  const { lookups } = settings;
  const tryWithin = async (maxLength: number): Promise<boolean> => {
    const objects = await renderBundle(run, { ...settings, files: await load() }, maxLength);
    if (objects) await use({ objects, otherLabels: lookups.othersThan(run.object).map(providerLabel) });
    return objects !== undefined;
  };
  if (await tryWithin(LARGE_BUNDLE_LENGTH)) return;
  using edit = lookups.edits.until(run);
  const endTurn = await run.withoutWorker(() => lookups.largeBundles.acquire('', edit.signal));
  await tryWithin(Infinity).finally(endTurn);
}

/** `undefined` once it outgrows `maxLength`, as variables, aliases and patches can make a small one do. */
async function renderBundle(
  run: Run<CAPIProvider>,
  { lookups, variables, rancherCertificates, files }: Settings & { files: PackedRelease },
  maxLength: number,
): Promise<Manifest[] | undefined> {
  const { object: provider, client, signal } = run;
  const fits = (parts: string[]): boolean => parts.reduce((sum, { length }) => sum + length, 0) <= maxLength;
  const text = await step(FETCH_FAILURE, () => files.components(maxLength));
  if (text === undefined) return undefined;
  const secret = `the Secret ${keyOf(beside(provider, configSecretName(provider)))}`;
  const texts = [text, ...(await additionalManifests(run))];
  const { objects, outlines } = await lookups.jobs.run(READ_COMPONENTS, { texts, variables, secret }, signal);
  if (!fits(objects)) return undefined;
  const { clusterScoped } = await BundleKinds.resolve(client, outlines);
  const images = lookups.settings.imagesOf(providerLabel(provider));
  const rendering = { objects, clusterScoped, provider, images, rancherCertificates };
  const rendered = await lookups.jobs.run(RENDER_COMPONENTS, rendering, signal);
  if (!fits(rendered.objects)) return undefined;
  for (const field of rendered.unmatchedPatches) {
    const message = `${field} matches none of the provider's objects: check the kind, name and namespace that it names`;
    run.event({ type: 'Warning', reason: 'PatchMatchesNothing', message });
  }
  return receive(rendered.objects);
}

async function additionalManifests({ object, client }: Run<CAPIProvider>): Promise<string[]> {
  const ref = additionalManifestsRef(object);
  if (!ref) return [];
  const text = (await client.find(ConfigMap, ref))?.data?.manifests;
  if (text === undefined)
    throw unavailable(
      `There is no ConfigMap ${keyOf(ref)} with a key manifests: create it, or correct spec.additionalManifests`,
    );
  return [text];
}

/** Pods read their certificate from another issuer after a switch, so running ones are restarted once. */
async function followCertificateMode(
  { object, client, clock, conditions }: Run<CAPIProvider>,
  { lookups, rancherCertificates }: Installation,
  wasInstalled: boolean,
): Promise<void> {
  if (wasInstalled && conditions.isTrue(RANCHER_CERTIFICATES) !== rancherCertificates) {
    const restart = {};
    // With milliseconds, since only a new value restarts anything.
    setValueAt(restart, RESTARTED_AT_PATH, clock.date().toISOString());
    for (const { metadata } of lookups.deploymentsOf(object)) await client.patch(Deployment, metadata, restart);
  }
  const message = 'Webhook certificates come from Rancher. In a cluster without it, turn the gate no-cert-manager off';
  if (rancherCertificates) conditions.setTrue(RANCHER_CERTIFICATES, 'CertificatesManaged', message);
  else conditions.remove(RANCHER_CERTIFICATES);
}
