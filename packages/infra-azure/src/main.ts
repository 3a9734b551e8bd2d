import { diffCommand, preflightCommand, runProvider, withPreview } from '@pentad/shared-runtime';
import { azureClusterReconciler } from './azurecluster/reconciler.ts';
import { machineSecretReconciler, machineTemplateReconciler } from './azurejson/reconcilers.ts';
import { azureMachineReconciler } from './azuremachine/reconciler.ts';
import { openCertificate } from './identity/certificate.ts';
import { identityRelease, secretHold } from './identity/holds.ts';
import { preflight } from './preflight.ts';
import { provider } from './provider.ts';
import { Services } from './services.ts';
import { UNSUPPORTED_KINDS, unsupportedReconciler } from './unsupported.ts';

await runProvider(provider, {
  setup(manager, flags) {
    const services = new Services(manager, {
      gates: flags['feature-gates'],
      endpoints: { manager: flags['resource-manager-endpoint'], authority: flags['authority-host'] },
      debounceMs: flags['debouncing-timer'],
      requeueMs: flags['reconciler-requeue'],
      timeoutMs: flags['reconcile-timeout'],
    });
    const concurrency = flags['azuremachine-concurrency'];
    manager.control(withPreview(azureClusterReconciler(services, flags['azurecluster-concurrency'])));
    manager.control(withPreview(azureMachineReconciler(services, concurrency)));
    manager.control(withPreview(machineTemplateReconciler(services, concurrency)));
    if (!flags['disable-controllers-or-webhooks'].includes('DisableAzureJSONMachineController')) {
      manager.control(withPreview(machineSecretReconciler(services, concurrency)));
    }
    manager.control(identityRelease(services));
    manager.control(secretHold(services));
    for (const kind of UNSUPPORTED_KINDS) manager.control(unsupportedReconciler(manager, kind));
  },
  jobs: [openCertificate],
  commands: { preflight: preflightCommand(provider, preflight), diff: diffCommand(provider) },
});
