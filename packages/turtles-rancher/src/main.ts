import { podNamespace, diffCommand, preflightCommand, runProvider, withPreview } from '@pentad/shared-runtime';
import { agentReconciler } from './agent/reconciler.ts';
import { DEFAULT_NAMESPACE } from './api/names.ts';
import { ProviderLookups } from './capiprovider/lookups.ts';
import { inventoryHolder, providerReconciler } from './capiprovider/reconciler.ts';
import { misplacedConfigReconciler } from './clusterctl/misplaced.ts';
import { clusterctlReconciler } from './clusterctl/reconciler.ts';
import { ClusterctlSettings } from './clusterctl/settings.ts';
import { coreReconciler } from './core/reconciler.ts';
import { ImportLookups } from './import/lookups.ts';
import { importReconciler } from './import/reconciler.ts';
import { kubeconfigReconciler } from './kubeconfig/reconciler.ts';
import { preflight } from './preflight.ts';
import { provider, UNSUPPORTED_GATES } from './provider.ts';
import { READ_AGENT_MANIFEST } from './rancher/agent-manifest.ts';
import { Rancher } from './rancher/rancher.ts';
import { recordReconciler } from './record/reconciler.ts';
import { READ_COMPONENTS, RENDER_COMPONENTS } from './render/jobs.ts';
import { translationReconciler } from './translation/reconciler.ts';

await runProvider(provider, {
  async setup(manager, flags) {
    const gates = flags['feature-gates'];
    for (const [gate, enabled] of Object.entries(gates)) {
      if (enabled && gate in UNSUPPORTED_GATES) manager.log.warn({ gate }, 'this feature gate has no effect');
    }
    const rancher = await Rancher.connect(manager, flags['rancher-kubeconfig']);

    const imports = new ImportLookups(manager, rancher, flags.namespace);
    const externalFleet = gates['use-caapf'];
    const trust = { agentTlsMode: gates['agent-tls-mode'], insecureSkipVerify: flags['insecure-skip-verify'] };
    manager.control(withPreview(importReconciler(imports, { externalFleet, concurrency: flags.concurrency })));
    manager.control(agentReconciler(manager, imports, trust));
    manager.control(recordReconciler(manager, imports, { externalFleet, watchFilter: flags['watch-filter'] }));

    if (gates['rancher-kube-secret-patch']) manager.control(kubeconfigReconciler(manager));

    manager.control(withPreview(translationReconciler(manager, { enabled: gates['rancher-credential-translation'] })));

    const home = podNamespace(manager.env) ?? DEFAULT_NAMESPACE;
    const settings = new ClusterctlSettings(manager, rancher, {
      namespace: home,
      build: flags['turtles-build'] === 'auto' ? undefined : flags['turtles-build'],
      rancherRegistry: gates['use-rancher-default-registry'],
    });
    const providers = new ProviderLookups(manager, settings);
    manager.control(withPreview(providerReconciler(providers, { rancherCertificates: gates['no-cert-manager'] })));
    manager.control(inventoryHolder(providers));
    if (flags['core-provider']) manager.control(coreReconciler(manager, { flag: flags['core-provider'], home }));
    manager.control(withPreview(clusterctlReconciler(manager, settings)));
    manager.control(misplacedConfigReconciler(settings));
  },
  jobs: [READ_COMPONENTS, RENDER_COMPONENTS, READ_AGENT_MANIFEST],
  commands: { preflight: preflightCommand(provider, preflight), diff: diffCommand(provider) },
});
