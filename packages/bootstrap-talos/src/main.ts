import { diffCommand, preflightCommand, runProvider, withPreview } from '@pentad/shared-runtime';
import { DIFF_OPTIONS } from './diff.ts';
import { preflight } from './preflight.ts';
import { provider } from './provider.ts';
import { renderCommand } from './render/command.ts';
import { inspectJob, renderJob } from './talos/index.ts';
import { Lookups } from './talosconfig/lookups.ts';
import { talosConfigReconciler } from './talosconfig/reconciler.ts';
import { holdKeys } from './talosconfig/secret-owners.ts';

await runProvider(provider, {
  setup(manager, flags) {
    const lookups = new Lookups(manager, { machinePools: flags['feature-gates'].MachinePool });
    manager.control(withPreview(talosConfigReconciler(manager, { lookups, concurrency: flags.concurrency })));
    manager.control(holdKeys(lookups));
  },
  jobs: [renderJob, inspectJob],
  commands: {
    render: renderCommand,
    preflight: preflightCommand(provider, preflight),
    diff: diffCommand(provider, DIFF_OPTIONS),
  },
});
