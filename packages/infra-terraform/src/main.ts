import { diffCommand, preflightCommand, runProvider, withPreview } from '@pentad/shared-runtime';
import { dependantsReconciler } from './dependants/reconciler.ts';
import { DIFF_OPTIONS, previewPass } from './diff.ts';
import { plannerCommands } from './planner/command.ts';
import { preflight } from './preflight.ts';
import { adjustFlags, provider } from './provider.ts';
import { servicesOf } from './services.ts';
import { podInputsHold, stateHold } from './state/holds.ts';
import { renderJob } from './template/job.ts';
import { terraformReconciler } from './terraform/reconciler.ts';

await runProvider(provider, {
  adjustFlags,
  setup(manager, flags) {
    const services = servicesOf(manager, flags);
    manager.control(withPreview(terraformReconciler(services), (run) => previewPass(run, services.lookups)));
    manager.control(dependantsReconciler(services));
    manager.control(stateHold(services));
    for (const kind of ['Secret', 'ConfigMap'] as const) manager.control(podInputsHold(services, kind));
  },
  jobs: [renderJob],
  commands: {
    preflight: preflightCommand(provider, preflight),
    diff: diffCommand(provider, DIFF_OPTIONS),
    ...plannerCommands,
  },
});
