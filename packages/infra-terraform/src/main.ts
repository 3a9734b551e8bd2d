import { diffCommand, preflightCommand, runProvider, withPreview } from '@pentad/shared-runtime';
import { Terraform } from './api/resources.ts';
import { clusterReconciler } from './cluster-api/cluster.ts';
import { ClusterLookups } from './cluster-api/lookups.ts';
import { machineReconciler } from './cluster-api/machine.ts';
import { moveLabelsReconciler } from './cluster-api/moving.ts';
import { dependantsReconciler } from './dependants/reconciler.ts';
import { DIFF_OPTIONS, previewPass } from './diff.ts';
import { plannerCommands } from './planner/command.ts';
import { matchJob } from './planner/selection.ts';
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
    const clusterLookups = new ClusterLookups(manager, services.lookups);
    manager.control(withPreview(clusterReconciler(clusterLookups)));
    manager.control(withPreview(machineReconciler(clusterLookups)));
    manager.control(withPreview(terraformReconciler(services), (run) => previewPass(run, services.lookups)));
    manager.control(dependantsReconciler(services));
    manager.control(stateHold(services));
    for (const kind of ['Secret', 'ConfigMap'] as const) {
      manager.control(podInputsHold(services, kind));
      manager.control(moveLabelsReconciler(services, kind));
    }
  },
  jobs: [renderJob, matchJob],
  commands: {
    // tofu-controller has no other kind, and works beside any version of Cluster API.
    preflight: preflightCommand({ ...provider, resources: [Terraform], rules: [] }, preflight),
    diff: diffCommand(provider, DIFF_OPTIONS),
    ...plannerCommands,
  },
});
