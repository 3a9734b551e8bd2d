import { preflightCommand, runProvider } from '@pentad/shared-runtime';
import { azureClusterReconciler } from './azurecluster/reconciler.ts';
import { machineSecretReconciler, machineTemplateReconciler } from './azurejson/reconcilers.ts';
import { azureMachineReconciler } from './azuremachine/reconciler.ts';
import { Context } from './context.ts';
import { preflight } from './preflight.ts';
import { provider } from './provider.ts';
import { UNSUPPORTED_KINDS, unsupportedReconciler } from './unsupported.ts';

await runProvider(provider, {
  setup(manager, flags) {
    const context = new Context(manager, {
      gates: flags['feature-gates'],
      endpoints: { manager: flags['resource-manager-endpoint'], authority: flags['authority-host'] },
      debounceMs: flags['debouncing-timer'],
      requeueMs: flags['reconciler-requeue'],
      timeoutMs: flags['reconcile-timeout'],
    });
    const concurrency = flags['azuremachine-concurrency'];
    manager.control(azureClusterReconciler(context, flags['azurecluster-concurrency']));
    manager.control(azureMachineReconciler(context, concurrency));
    manager.control(machineTemplateReconciler(context, concurrency));
    if (!flags['disable-controllers-or-webhooks'].includes('DisableAzureJSONMachineController')) {
      manager.control(machineSecretReconciler(context, concurrency));
    }
    for (const kind of UNSUPPORTED_KINDS) manager.control(unsupportedReconciler(manager, kind));
  },
  commands: { preflight: preflightCommand(provider, preflight) },
});
