import { diffCommand, preflightCommand, runProvider, withPreview } from '@pentad/shared-runtime';
import { clusterReconciler } from './cluster/reconciler.ts';
import { controlPlaneReconciler } from './controlplane/reconciler.ts';
import { machinePoolReconciler } from './machinepool/reconciler.ts';
import { preflight } from './preflight.ts';
import { provider } from './provider.ts';
import { tokenHolder } from './runs/wiring.ts';
import { servicesOf } from './services.ts';
import { READ_ERROR } from './tfe/log.ts';

await runProvider(provider, {
  // The Go provider's flag meant plain HTTP, and scrape configs rely on that.
  adjustFlags: (flags, given) =>
    given.has('metrics-bind-address') ? { ...flags, 'insecure-diagnostics': true } : flags,
  setup(manager, flags) {
    const timing = { pollMs: flags['poll-interval'], retryMs: flags['retry-interval'] };
    const services = servicesOf(manager, { timing, concurrency: flags.concurrency });
    manager.control(withPreview(controlPlaneReconciler(services)));
    manager.control(withPreview(machinePoolReconciler(services)));
    manager.control(tokenHolder(services));
    manager.control(clusterReconciler(manager));
  },
  jobs: [READ_ERROR],
  commands: {
    preflight: preflightCommand(provider, preflight),
    diff: diffCommand(provider, { env: ['TFE_ADDRESS', 'TFE_HOSTNAME'] }),
  },
});
