import { preflightCommand, runProvider } from '@pentad/shared-runtime';
import { preflight } from './preflight.ts';
import { provider } from './provider.ts';
import { renderCommand } from './render/command.ts';
import { talosConfigReconciler } from './talosconfig/reconciler.ts';

await runProvider(provider, {
  setup(manager, flags) {
    const machinePools = flags['feature-gates'].MachinePool;
    manager.control(talosConfigReconciler(manager, { machinePools, concurrency: flags.concurrency }));
  },
  commands: { render: renderCommand, preflight: preflightCommand(provider, preflight) },
});
