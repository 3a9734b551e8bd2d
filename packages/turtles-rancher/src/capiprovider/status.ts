import {
  findCondition,
  isConditionTrue,
  isDeleting,
  READY,
  type Condition,
  type ConditionReport,
  type Run,
  type Setback,
} from '@pentad/shared-runtime';
import { sortedBy } from '@pentad/shared-runtime/data';
import { DEFAULT_VARIABLES, type CAPIProvider } from '../api/capi-provider.ts';
import { CREDENTIALS_MAPPED, INSTALLED, PREFLIGHT, UPGRADED } from '../api/names.ts';
import { isMainDeployment } from '../render/deployments.ts';
import type { Deployment } from '../render/kinds.ts';
import { WAITING_FOR_CORE } from './checks.ts';
import { mapsCredentials } from './credentials.ts';
import { isUpgrading, UPGRADE_FAILED } from './versions.ts';

const NOT_AVAILABLE = 'NoDeploymentAvailableConditionReason';

type Status = NonNullable<CAPIProvider['status']>;

export function statusOf(provider: CAPIProvider): Status {
  return (provider.status ??= { phase: 'Pending', variables: DEFAULT_VARIABLES });
}

/** Whatever became of the run, what is installed goes on running, and other providers wait on its being Ready. */
export function summarize(
  { object: provider, conditions }: Run<CAPIProvider>,
  deployments: readonly Deployment[],
  setback: Setback | undefined,
): void {
  const status = statusOf(provider);
  const failure = setback && ({ status: 'False', reason: setback.reason, message: setback.message } as const);
  if (isDeleting(provider)) {
    if (failure) conditions.set({ type: READY, ...failure });
    return;
  }
  if (status.installedVersion) {
    const readiness = readinessOf(deployments, conditions.isTrue(INSTALLED));
    const caveat = setback ?? caveatOf(provider, deployments);
    const { reason, message } = caveat && readiness.status === 'True' ? caveat : readiness;
    conditions.set({ ...readiness, reason, message });
  } else if (failure) conditions.set({ type: READY, ...failure });
  if (failure && isUpgrading(provider)) conditions.set({ type: UPGRADED, ...failure, reason: UPGRADE_FAILED });
  status.phase = phaseOf(status);
}

export function phaseOf({ conditions }: Status): string {
  if (isConditionTrue(conditions, INSTALLED)) return 'Ready';
  const preflight = findCondition(conditions, PREFLIGHT);
  if (preflight?.status !== 'False') return 'Provisioning';
  return preflight.reason === WAITING_FOR_CORE ? 'Pending' : 'Failed';
}

/** What a running provider does not do although its spec asks for it. */
function caveatOf(
  provider: CAPIProvider,
  deployments: readonly Deployment[],
): { reason: string; message?: string } | undefined {
  const mapped = findCondition(provider.status?.conditions, CREDENTIALS_MAPPED);
  if (mapped?.status === 'False') return { reason: mapped.reason ?? 'Unknown', message: mapped.message };
  const inert = inertFields(provider, deployments);
  return inert.length > 0
    ? { reason: 'FieldsIgnored', message: `These have no effect: ${inert.join(', ')}` }
    : undefined;
}

/** Early releases stored conditions with no reason or message, which the schema now refuses in any write. */
export function repairConditions(status: Status): void {
  for (const condition of (status.conditions ?? []) as Condition[]) {
    condition.reason ||= condition.status === 'True' ? condition.type : 'Unknown';
    condition.message ??= '';
  }
}

/** `Ready` of an installed provider: that of its first Deployment that is not available, if there is one. */
function readinessOf(deployments: readonly Deployment[], isApplied: boolean): ConditionReport {
  const reports = sortedBy(deployments, ({ metadata }) => metadata.name).map(
    ({ metadata: { name }, status }): ConditionReport => {
      const available = findCondition(status?.conditions, 'Available');
      const reason = /^[A-Z][A-Za-z0-9]*$/.exec(available?.reason ?? '')?.[0];
      if (available?.status === 'True') return { type: READY, status: 'True', reason: reason ?? 'DeploymentAvailable' };
      const message = `Waiting for the Deployment ${name} to be available${available?.message ? `: ${available.message}` : ''}`;
      return { type: READY, status: 'False', reason: reason ?? NOT_AVAILABLE, message };
    },
  );
  // Having none is fine only for a bundle that is known to be applied in full.
  const withoutDeployments: ConditionReport = isApplied
    ? { type: READY, status: 'True', reason: 'DeploymentAvailable' }
    : { type: READY, status: 'False', reason: NOT_AVAILABLE, message: 'The provider has no Deployment' };
  return reports.find(({ status }) => status === 'False') ?? reports[0] ?? withoutDeployments;
}

/** Names the fields that are set and change nothing. */
export function inertFields(provider: CAPIProvider, deployments: readonly Deployment[]): string[] {
  const { spec, metadata } = provider;
  const additional = Object.entries(spec.additionalDeployments ?? {});
  const managers = [
    ['manager', spec.manager] as const,
    ...additional.map(([name, { manager }]) => [`additionalDeployments.${name}.manager`, manager] as const),
  ];
  const names = deployments.map((deployment) => deployment.metadata.name);
  const isMain = (name: string): boolean => isMainDeployment(name, names.length);
  const isAdditional = (name: string): boolean => names.includes(name) && !isMain(name);
  const lacksMain = names.length > 0 && !names.some(isMain);
  const isSet: [string, unknown][] = [
    ['configSecret.namespace', spec.configSecret?.namespace && spec.configSecret.namespace !== metadata.namespace],
    ['credentials', spec.credentials && !mapsCredentials(provider)],
    ['deployment', spec.deployment && lacksMain],
    ['manager', spec.manager && lacksMain],
    ...additional.map(([name]): [string, unknown] => [`additionalDeployments.${name}`, !isAdditional(name)]),
    ...managers.flatMap(([path, manager]): [string, unknown][] => [
      [`${path}.gracefulShutDown`, manager?.gracefulShutDown],
      [`${path}.controller.cacheSyncTimeout`, manager?.controller?.cacheSyncTimeout],
      [`${path}.controller.recoverPanic`, manager?.controller?.recoverPanic],
      [`${path}.leaderElection.resourceLock`, manager?.leaderElection?.resourceLock],
    ]),
  ];
  return isSet.filter(([, value]) => value).map(([path]) => `spec.${path}`);
}
