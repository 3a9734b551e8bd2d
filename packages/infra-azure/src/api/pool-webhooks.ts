import type { AdmissionWebhook } from '@pentad/shared-runtime';
import { defaults, rules } from './admission.ts';
import { machineSizeProblems } from './limits.ts';
import { defaultMachine, drawRandomDefaults } from './machine-defaults.ts';
import { AzureMachinePool, AzureMachinePoolMachine } from './pool-resources.ts';
import { asMachine, fromMachine, poolProblems, poolWarnings } from './pool-rules.ts';
import { immutable, when } from './problems.ts';
import { keepStoredMachine } from './reapply.ts';

export const poolWebhooks: AdmissionWebhook[] = [
  defaults(AzureMachinePool, async ({ object: { spec }, oldObject }) => {
    const machine = asMachine(spec);
    if (machineSizeProblems(machine, '').length > 0) return;
    if (oldObject) keepStoredMachine(machine, asMachine(oldObject.spec));
    defaultMachine(machine);
    if (!oldObject) await drawRandomDefaults(machine);
    fromMachine(spec, machine);
  }),
  rules(
    AzureMachinePool,
    function* ({ object: { spec }, oldObject, featureGates }) {
      yield* when(featureGates.MachinePool === false, 'spec', 'needs the feature gate MachinePool');
      const oversized = machineSizeProblems(asMachine(spec), 'spec.template');
      yield* oversized.length > 0 ? oversized : poolProblems(spec, oldObject?.spec);
    },
    ({ spec }, old) => poolWarnings(spec, old?.spec),
  ),
  rules(AzureMachinePoolMachine, function* ({ object, oldObject }) {
    if (oldObject) yield* immutable({ old: oldObject.spec, updated: object.spec, at: 'spec' }, ['providerID']);
  }),
];
