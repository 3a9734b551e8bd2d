import type { Run } from '@pentad/shared-runtime';
import { formatBytes } from '@pentad/shared-runtime/data';
import { INVENTORY, OUTPUT, REASON } from '../../api/names.ts';
import { statusOf, type Terraform } from '../../api/resources.ts';
import type { Published } from '../../protocol/messages.ts';
import { MAX_INVENTORY_BYTES } from '../../tofu/state.ts';
import { setCondition, warn } from './messages.ts';

const MAX_LISTED_OUTPUTS = 1000;

export function recordPublished(run: Run<Terraform>, published: Published): void {
  recordOutputs(run, published);
  recordInventory(run, published);
  statusOf(run.object).modulePaths = published.modulePaths.length > 0 ? published.modulePaths : undefined;
}

function recordOutputs(run: Run<Terraform>, { availableOutputs, secretVersion, outputKeys }: Published): void {
  const status = statusOf(run.object);
  status.availableOutputs = availableOutputs.length > 0 ? availableOutputs.slice(0, MAX_LISTED_OUTPUTS) : undefined;
  if (secretVersion) {
    status.observedOutputs = secretVersion;
    const name = run.object.spec.writeOutputsToSecret?.name ?? '';
    status.outputsSecret = { name, keys: outputKeys.slice(0, 2 * MAX_LISTED_OUTPUTS) };
    setCondition(run, { type: OUTPUT, status: 'True', reason: REASON.outputsWritten, message: 'Outputs written' });
  } else if (status.availableOutputs) {
    setCondition(run, { type: OUTPUT, status: 'True', reason: REASON.outputsAvailable, message: 'Outputs available' });
  } else run.conditions.remove(OUTPUT);
}

function recordInventory(run: Run<Terraform>, { inventory, inventoryOmitted }: Published): void {
  const { object, conditions } = run;
  statusOf(object).inventory = object.spec.enableInventory ? { entries: inventory } : undefined;
  if (inventoryOmitted === 0) {
    conditions.remove(INVENTORY);
    return;
  }
  const message = `The inventory omits ${inventoryOmitted} resource(s) past its limit of ${formatBytes(MAX_INVENTORY_BYTES)}`;
  setCondition(run, { type: INVENTORY, status: 'False', reason: REASON.inventoryTooLarge, message });
  if (conditions.changed(INVENTORY)) warn(run, REASON.inventoryTooLarge, message);
}
