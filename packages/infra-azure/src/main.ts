import { diffCommand, preflightCommand, runProvider, withPreview } from '@pentad/shared-runtime';
import { readSkus } from './arm/skus.ts';
import { azureClusterReconciler } from './azurecluster/reconciler.ts';
import { machineSecretReconciler, machineTemplateReconciler, poolSecretReconciler } from './azurejson/reconcilers.ts';
import { azureMachineReconciler } from './azuremachine/reconciler.ts';
import { openCertificate } from './identity/certificate.ts';
import { identityRelease, secretHold } from './identity/holds.ts';
import { machinePoolReconciler } from './machinepool/reconciler.ts';
import { managedClusterReconciler } from './managedcluster/reconciler.ts';
import { tokenReconciler } from './managedcontrolplane/credentials.ts';
import { controlPlaneReconciler } from './managedcontrolplane/reconciler.ts';
import { agentPoolReconciler } from './managedmachinepool/reconciler.ts';
import { adoptionReconcilers } from './operator/adoption.ts';
import { operatorClusterReconciler } from './operator/cluster.ts';
import { operatorControlPlaneReconciler } from './operator/control-plane.ts';
import { operatorPoolReconciler } from './operator/machine-pool.ts';
import { poolMachineReconciler } from './poolmachine/reconciler.ts';
import { preflight } from './preflight.ts';
import { provider } from './provider.ts';
import { Services } from './services.ts';

await runProvider(provider, {
  setup(manager, flags) {
    const services = new Services(manager, {
      gates: flags['feature-gates'],
      endpoints: { manager: flags['resource-manager-endpoint'], authority: flags['authority-host'] },
      debounceMs: flags['debouncing-timer'],
      requeueMs: flags['reconciler-requeue'],
      timeoutMs: flags['reconcile-timeout'],
      aksPreviewVersion: flags['aks-preview-api-version'],
    });
    const concurrency = flags['azuremachine-concurrency'];
    manager.control(withPreview(azureClusterReconciler(services, flags['azurecluster-concurrency'])));
    manager.control(withPreview(azureMachineReconciler(services, concurrency)));
    manager.control(withPreview(machineTemplateReconciler(services, concurrency)));
    if (!flags['disable-controllers-or-webhooks'].includes('DisableAzureJSONMachineController')) {
      manager.control(withPreview(machineSecretReconciler(services, concurrency)));
    }
    if (flags['feature-gates'].MachinePool) {
      manager.control(withPreview(machinePoolReconciler(services, flags['azuremachinepool-concurrency'])));
      manager.control(withPreview(poolSecretReconciler(services, flags['azuremachinepool-concurrency'])));
      manager.control(withPreview(poolMachineReconciler(services, flags['azuremachinepoolmachine-concurrency'])));
      manager.control(withPreview(managedClusterReconciler(services)));
      manager.control(withPreview(controlPlaneReconciler(services, flags['azurecluster-concurrency'])));
      manager.control(tokenReconciler(services));
      manager.control(withPreview(agentPoolReconciler(services, flags['azuremachinepool-concurrency'])));
    }
    manager.control(identityRelease(services));
    manager.control(secretHold(services));
    if (flags['feature-gates'].ASOAPI) {
      manager.control(withPreview(operatorClusterReconciler(services, flags['azurecluster-concurrency'])));
      manager.control(withPreview(operatorControlPlaneReconciler(services, flags['azurecluster-concurrency'])));
      manager.control(withPreview(operatorPoolReconciler(services, flags['azuremachinepool-concurrency'])));
      for (const reconciler of adoptionReconcilers(manager)) manager.control(reconciler);
    }
  },
  jobs: [openCertificate, readSkus],
  commands: { preflight: preflightCommand(provider, preflight), diff: diffCommand(provider) },
});
