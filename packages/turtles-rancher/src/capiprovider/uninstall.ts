import { step, type Run } from '@pentad/shared-runtime';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { INSTALLED } from '../api/names.ts';
import { loadInventory } from '../apply/inventory.ts';
import { prune } from '../apply/prune.ts';
import { rivalsOf } from './checks.ts';
import { unconfigure } from './configure.ts';
import type { ProviderLookups } from './lookups.ts';

const FAILURE = {
  reason: 'OldComponentsDeletionError',
  message: 'Cannot remove the provider',
  conditions: [INSTALLED],
};

/** Removes all that was applied but what holds users' data. It needs neither the source nor a running core. */
export function uninstall(run: Run<CAPIProvider>, lookups: ProviderLookups): Promise<void> {
  const { object: provider, client } = run;
  return step(FAILURE, async () => {
    const inventory = await loadInventory(client, provider);
    const hasApplied = inventory !== undefined || provider.status?.installedVersion !== undefined;
    // Objects with this label may be a rival's, or clusterctl's.
    const isRivalRunning = rivalsOf(provider, lookups.othersThan(provider)).some(
      ({ status, metadata }) => status?.installedVersion && !metadata.deletionTimestamp,
    );
    if (hasApplied && !isRivalRunning)
      await prune(client, { provider, applied: inventory?.entries ?? [], keep: new Set() });
    await unconfigure(run);
  });
}
