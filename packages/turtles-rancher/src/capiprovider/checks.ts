import {
  findCondition,
  isConditionTrue,
  keyOf,
  READY,
  Stalled,
  Waiting,
  type KubeObject,
} from '@pentad/shared-runtime';
import semver from 'semver';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { PREFLIGHT } from '../api/names.ts';
import { CORE_NAME, isCore, providerLabel, providerName } from '../api/provider-types.ts';
import { isVersion } from '../source/source.ts';

const DUPLICATE = 'MoreThanOneExists';
export const WAITING_FOR_CORE = 'WaitingForCoreProviderReady';

export interface Surroundings {
  /** Every other CAPIProvider, in any namespace. */
  others: readonly CAPIProvider[];
  /** Whether the settings have an address for it. */
  isKnown: boolean;
  /** The Deployments with its label in other namespaces. */
  elsewhere: readonly KubeObject[];
  /** Whether its own namespace has one. */
  isRunning: boolean;
  /** As the inventory has it. */
  appliedVersion?: string;
}

const refuse = (reason: string, message: string): Stalled => new Stalled(reason, message, { conditions: [PREFLIGHT] });

/** Throws the first reason why the provider may not be installed. */
export function checkProvider(provider: CAPIProvider, surroundings: Surroundings): void {
  const { others, isKnown, appliedVersion } = surroundings;
  checkVersion(provider, appliedVersion);
  const name = providerName(provider);
  if (isCore(provider) && name !== CORE_NAME) {
    throw refuse('IncorrectCoreProviderNameReason', `The core provider must be called ${CORE_NAME}: set spec.name`);
  }
  if (!isKnown && !provider.spec.fetchConfig) {
    const message = `There is no known ${provider.spec.type} provider ${name}: set spec.fetchConfig, or list it in the ClusterctlConfig`;
    throw refuse('FetchConfigValidationError', message);
  }
  checkUnique(provider, surroundings);
  if (!isCore(provider) && !others.some((other) => isCore(other) && isConditionTrue(other.status?.conditions, READY))) {
    const core = others.find(isCore);
    const message = core
      ? `Waiting for the core CAPIProvider ${keyOf(core.metadata)} to be Ready`
      : `Waiting for a CAPIProvider of type core: create one called ${CORE_NAME}`;
    throw new Waiting(WAITING_FOR_CORE, message, { conditions: [PREFLIGHT] });
  }
}

function checkUnique(provider: CAPIProvider, { others, elsewhere, isRunning }: Surroundings): void {
  const label = providerLabel(provider);
  // A restore gives the one that is running a new age, but the Deployments show where it is.
  const isRefusedForUs = (rival: CAPIProvider): boolean =>
    isRunning && isRefusedAsDuplicate(rival) && rival.metadata.namespace !== provider.metadata.namespace;
  const senior = rivalsOf(provider, others).find(
    (rival) => seniority(rival) < seniority(provider) && !isRefusedForUs(rival),
  );
  if (senior) {
    throw refuse(
      DUPLICATE,
      `The CAPIProvider ${keyOf(senior.metadata)} already installs ${label}: delete one of the two`,
    );
  }
  // Such as by clusterctl. Its roles and webhooks have our labels, so we would redirect or prune them while it runs.
  const [home] = elsewhere.map(({ metadata }) => metadata.namespace ?? '').sort();
  if (home && !(isRunning && provider.status?.installedVersion)) {
    const advice = 'create this CAPIProvider there to take it over, or remove that installation';
    throw refuse(DUPLICATE, `The provider ${label} is already installed in the namespace ${home}: ${advice}`);
  }
}

export function checkVersion({ spec: { version }, status }: CAPIProvider, appliedVersion?: string): void {
  if (version === undefined) return;
  if (!isVersion(version)) throw refuse('IncorrectVersionFormat', `${version} is not a semantic version`);
  const installed = semver.parse(appliedVersion ?? status?.installedVersion);
  if (installed && semver.lt(version, `${installed.major}.${installed.minor}.0-0`)) {
    const message = `Cannot go back from ${installed.raw} to ${version}: only the patch version may be lowered`;
    throw refuse('UnsupportedProviderDowngradeReason', message);
  }
}

export function isRefusedAsDuplicate({ status }: CAPIProvider): boolean {
  return findCondition(status?.conditions, PREFLIGHT)?.reason === DUPLICATE;
}

export function rivalsOf(provider: CAPIProvider, others: readonly CAPIProvider[]): CAPIProvider[] {
  return others.filter((other) => providerLabel(other) === providerLabel(provider));
}

/** Lower is older. Timestamps have whole seconds; within one, whoever was let through first keeps its place. */
function seniority({ metadata, status }: CAPIProvider): string {
  const verdict = findCondition(status?.conditions, PREFLIGHT);
  return [metadata.creationTimestamp, verdict && verdict.reason !== DUPLICATE ? 0 : 1, keyOf(metadata)].join();
}
