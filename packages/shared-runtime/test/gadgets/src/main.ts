import { runProvider } from '@pentad/shared-runtime';
import { whenAborted } from '@pentad/shared-runtime/time';
import { Gadget, provider } from './provider.ts';

await runProvider(provider, {
  setup(manager) {
    manager.control({
      for: manager.informer(Gadget),
      status: { owned: ['Ready'] },
      async reconcile({ object, conditions, log, signal }) {
        const { mood } = object.spec;
        log.info('working');
        if (mood === 'stubborn') await new Promise(() => undefined);
        if (mood === 'careless') void Promise.reject(new Error('nobody caught this'));
        if (mood !== 'patient') return;
        await whenAborted(signal);
        conditions.setTrue('Ready', 'SavedOnTheWayOut');
      },
    });
  },
});
