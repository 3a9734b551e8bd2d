import { isDeleting, step, type Run } from '@pentad/shared-runtime';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { INSTALLED } from '../api/names.ts';
import { providerLabel } from '../api/provider-types.ts';
import { loadInventory } from '../apply/inventory.ts';
import { findUnwanted, remove } from '../apply/prune.ts';
import { isRefusedAsDuplicate, rivalsOf } from './checks.ts';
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
    const unwanted = await findUnwanted(client, { provider, applied: inventory?.entries ?? [], keep: new Set() });
    if (hasApplied && !isHeldElsewhere(provider, lookups)) await remove(client, unwanted);
    else if (unwanted.length > 0) {
      const message = `Left the objects of ${providerLabel(provider)}: nothing shows that they are this CAPIProvider's alone`;
      run.event({ type: 'Warning', reason: 'LeftBehind', message });
    }
    await unconfigure(run);
  });
}

/** Objects with this provider's label may be another CAPIProvider's, or clusterctl's. A copied status proves nothing. */
function isHeldElsewhere(provider: CAPIProvider, lookups: ProviderLookups): boolean {
  const isRunning = (rival: CAPIProvider): boolean =>
    !isDeleting(rival) && rival.status?.installedVersion !== undefined && !isRefusedAsDuplicate(rival);
  return (
    isRefusedAsDuplicate(provider) ||
    lookups.deploymentsElsewhere(provider).length > 0 ||
    rivalsOf(provider, lookups.othersThan(provider)).some(isRunning)
  );
}
