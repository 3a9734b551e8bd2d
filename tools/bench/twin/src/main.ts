import {
  controllerReference,
  encodeSecretData,
  generationChanged,
  runProvider,
  Secret,
  secretText,
  toController,
  watch,
} from '@pentad/shared-runtime';
import { provider, Widget } from './provider.ts';

const OWNED = { 'bench.example.com/owned': 'true' };

await runProvider(provider, {
  setup(manager) {
    const secrets = manager.informer(Secret, { labels: { matchLabels: OWNED } });
    manager.control({
      for: manager.informer(Widget),
      when: generationChanged,
      watches: [watch(secrets, toController(Widget))],
      concurrency: 10,
      // The Go twin records no Events either.
      status: { owned: ['Ready'], events: false },
      finalizer: { name: 'bench.example.com/widget', cleanup: () => undefined },
      async reconcile({ object, client }) {
        const { namespace, name } = object.metadata;
        const { value } = object.spec;
        const secret = secrets.get(object.metadata);
        if (secret && secretText(secret, 'value') === value) return;
        const data = encodeSecretData({ value });
        const metadata = { namespace, name, labels: OWNED, ownerReferences: [controllerReference(object)] };
        await (secret ? client.update(Secret, { ...secret, data }) : client.create(Secret, { metadata, data }));
      },
    });
  },
});
