import { runProvider } from '@pentad/shared-runtime';
import { controlAzureClusters } from './azurecluster/reconciler.ts';
import { controlMachineSecrets, controlMachineTemplates } from './azurejson/reconcilers.ts';
import { controlAzureMachines } from './azuremachine/reconciler.ts';
import { Context } from './context.ts';
import { provider } from './provider.ts';
import { warnOfUnsupported } from './unsupported.ts';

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
    controlAzureClusters(context, flags['azurecluster-concurrency']);
    controlAzureMachines(context, concurrency);
    controlMachineTemplates(context, concurrency);
    if (!flags['disable-controllers-or-webhooks'].includes('DisableAzureJSONMachineController')) {
      controlMachineSecrets(context, concurrency);
    }
    warnOfUnsupported(manager);
  },
});
