import { preflightCommand, runProvider, SetupError } from '@pentad/shared-runtime';
import { preflight } from './preflight.ts';
import { provider, type Flags } from './provider.ts';
import { servicesOf } from './services.ts';
import { PassDurations } from './terraform/metrics.ts';
import { dependantsReconciler, terraformReconciler } from './terraform/reconciler.ts';

await runProvider(provider, {
  adjustFlags(flags, given): Flags {
    const namespace = flags.namespace || (flags['watch-all-namespaces'] ? '' : process.env.RUNTIME_NAMESPACE);
    if (namespace === undefined) throw new SetupError('--watch-all-namespaces=false needs RUNTIME_NAMESPACE');
    const allowed = given.has('allow-cross-namespace-refs')
      ? flags['allow-cross-namespace-refs']
      : !flags['no-cross-namespace-refs'];
    return { ...flags, namespace, 'allow-cross-namespace-refs': allowed };
  },
  setup(manager, flags) {
    const services = servicesOf(manager, flags);
    manager.control(
      terraformReconciler(services, { concurrency: flags.concurrent, durations: new PassDurations(manager.metrics) }),
    );
    manager.control(dependantsReconciler(services.lookups));
  },
  commands: { preflight: preflightCommand(provider, preflight) },
});
