import { Stalled, type ConditionReport } from '@pentad/shared-runtime';
import semver from 'semver';
import type { CAPIProvider, ProviderSpec } from '../api/capi-provider.ts';
import { LATEST_VERSION, UPGRADED } from '../api/names.ts';
import { isCore, providerLabel, providerName } from '../api/provider-types.ts';
import { CURRENT_CONTRACT } from '../source/metadata.ts';
import { isVersion } from '../source/source.ts';

export const UPGRADE_FAILED = 'ComponentsUpgradeError';
const MAX_MINORS = 3;

/** What the pinned version means for a provider: the version that it should have, and what to say of it. */
export function followPin(
  { version, enableAutomaticUpdate }: ProviderSpec,
  pin: string | undefined,
): { version: string | undefined; report: ConditionReport } {
  const report = (status: ConditionReport['status'], reason: string, message: string): ConditionReport => ({
    type: LATEST_VERSION,
    status,
    reason,
    message,
  });
  if (!pin) return { version, report: report('Unknown', 'ProviderUnknown', 'No version is pinned for this provider') };
  // A malformed version is left for the preflight check to name.
  if (version && (!isVersion(version) || semver.gte(version, pin))) {
    return { version, report: report('True', 'LatestVersionSet', `The pinned version is ${pin}`) };
  }
  return enableAutomaticUpdate
    ? { version: pin, report: report('True', 'VersionUpdated', `Moved to the pinned version, ${pin}`) }
    : {
        version,
        report: report('False', 'UpdateAvailable', `${pin} is available: set spec.version, or enableAutomaticUpdate`),
      };
}

export function isUpgrading({ spec, status }: CAPIProvider): boolean {
  return Boolean(status?.installedVersion && spec.version && status.installedVersion !== spec.version);
}

/** Throws if the provider may not move to its new version, which meets `contract`. */
export function checkUpgrade(provider: CAPIProvider, contract: string, others: readonly CAPIProvider[]): void {
  const problem = skippedMinors(provider) ?? contractClash(provider, contract, others);
  if (problem) throw new Stalled(UPGRADE_FAILED, problem, { conditions: [UPGRADED] });
}

function skippedMinors(provider: CAPIProvider): string | undefined {
  const [from, to] = [semver.parse(provider.status?.installedVersion), semver.parse(provider.spec.version)];
  if (!from || !to || !(isCore(provider) || providerName(provider) === 'kubeadm')) return undefined;
  if (from.major !== 1 || from.minor < 10 || (to.major === 1 && to.minor - from.minor <= MAX_MINORS)) return undefined;
  return `Cluster API moves at most ${MAX_MINORS} minor versions at once: go to v1.${from.minor + MAX_MINORS} first`;
}

/** The others' contracts come from their status, so that nobody's files need be at hand. */
function contractClash(provider: CAPIProvider, contract: string, others: readonly CAPIProvider[]): string | undefined {
  const all = [{ ...provider, status: { contract } }, ...others] as CAPIProvider[];
  const core = all.find((each) => isCore(each) && each.status?.contract)?.status?.contract;
  const accepted = core === CURRENT_CONTRACT ? [core, 'v1beta1'] : [core];
  const misfit = core && all.find(({ status }) => status?.contract && !accepted.includes(status.contract));
  if (!misfit) return undefined;
  return `${providerLabel(misfit)} would meet the contract ${misfit.status?.contract ?? ''} under a core of contract ${core}`;
}
