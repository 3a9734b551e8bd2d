import { annotate, hasAnnotation, hasFinalizer } from '@pentad/shared-runtime';
import * as names from '../api/names.ts';
import type { AzureMachine } from '../api/resources.ts';
import { addressOf, sameText } from '../arm/id.ts';
import type { Ledger } from '../engine/ledger.ts';
import { AvailabilitySet } from '../resources/availability-set.ts';
import { VirtualMachine } from '../resources/virtual-machine.ts';

/** Whether a provider has worked on it: here, or where it was moved or restored from. */
export function wasBuiltBefore(machine: AzureMachine): boolean {
  const annotations = [names.LEDGER_ANNOTATION, names.MACHINE_ANNOTATION];
  return hasFinalizer(machine, names.MACHINE_FINALIZER) || annotations.some((name) => hasAnnotation(machine, name));
}

/** Drops what a copy has of its original's records. */
export function forgetOriginal(copy: AzureMachine): void {
  const records = [
    names.LEDGER_ANNOTATION,
    names.OUT_OF_POOLS_ANNOTATION,
    names.EXTENSIONS_ANNOTATION,
    names.VM_TAGS_ANNOTATION,
  ];
  for (const name of records) annotate(copy, name, undefined);
  delete copy.status;
}

/** A copy that was made before there were marks is known by its ledger, which names another VM than its own. */
export function dropOthersEntries(ledger: Ledger, vm: string): void {
  const isOfType = (id: string, { armType }: { armType: string }): boolean => sameText(addressOf(id).type, armType);
  if (!ledger.ids.some((id) => isOfType(id, VirtualMachine) && !sameText(id, vm))) return;
  const { name } = addressOf(vm);
  const isOwn = (id: string): boolean => sameText(addressOf(id).name, name) || isOfType(id, AvailabilitySet);
  ledger.remove(ledger.ids.filter((id) => !isOwn(id)));
}
