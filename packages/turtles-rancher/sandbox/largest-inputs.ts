import type { LargestInput } from '@pentad/sandbox';
import { findCondition, READY, Secret } from '@pentad/shared-runtime';
import { Cluster, kubeconfigSecretName } from '@pentad/shared-runtime/cluster-api';
import { MIB } from '@pentad/shared-runtime/data';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { AGENT_READY, AUTO_IMPORT_LABEL } from '../src/api/names.ts';
import { createCluster } from './fleet.ts';
import { applyCore, applyProvider } from './providers.ts';
import type { RancherServices } from './setup.ts';

type Input = LargestInput<RancherServices>;

const configMap = (name: string, rest: string): string =>
  `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n${rest}\n`;
const documents = (count: number, rest: string, stem: string): string =>
  Array.from({ length: count }, (_, index) => configMap(`${stem}-${index}`, rest)).join('');
const denseList = (bytes: number): string => `[${'1,'.repeat(bytes / 2)}1]`;

/** It has been dealt with once the reason and message of `Ready` match. */
function components(title: string, name: string, { text, outcome }: { text: () => string; outcome: RegExp }): Input {
  return {
    title,
    async prepare({ sandbox: { client }, namespace }) {
      await applyCore(client, namespace);
      await applyProvider(client, { namespace, name }, { components: text() });
      return async () => {
        const ready = findCondition((await client.get(CAPIProvider, { namespace, name })).status?.conditions, READY);
        return outcome.test(`${ready?.reason ?? ''} ${ready?.message ?? ''}`);
      };
    },
  };
}

function cluster(
  title: string,
  name: string,
  { kubeconfig, manifest }: { kubeconfig?: string; manifest?: string },
): Input {
  return {
    title,
    async prepare({ sandbox, namespace, services }) {
      const { client } = sandbox;
      const ref = { namespace, name };
      await createCluster(sandbox, ref, {});
      const secret = { namespace, name: kubeconfigSecretName(name) };
      if (kubeconfig) await client.patch(Secret, secret, { stringData: { value: kubeconfig } });
      const stopInjecting = manifest ? services.rancher.inject({ status: 200, body: manifest }) : undefined;
      await client.patch(Cluster, ref, { metadata: { labels: { [AUTO_IMPORT_LABEL]: 'true' } } });
      return async () => {
        const agent = findCondition((await client.get(Cluster, ref)).status?.conditions, AGENT_READY);
        const isRefused = /limit|more than/.test(agent?.message ?? '');
        if (isRefused) stopInjecting?.();
        return isRefused;
      };
    },
  };
}

const LIMITED = /limit|more than/;

export const largestInputs: Input[] = [
  components('Components of 31 MiB, in 64 documents', 'spread', {
    text: () => documents(64, `data: {a: ${'x'.repeat(MIB / 2 - 16_000)}}`, 'spread'),
    outcome: /^DeploymentAvailable/,
  }),
  components('Components of 31 MiB, in one dense document', 'dense', {
    text: () => configMap('dense', `items: ${denseList(31 * MIB)}`),
    outcome: LIMITED,
  }),
  components('Components with 5,001 objects', 'many', { text: () => documents(5001, '', 'many'), outcome: LIMITED }),
  cluster('A kubeconfig of 1 MB, as one dense list', 'kubeconfig', { kubeconfig: `a: ${denseList(1_000_000)}` }),
  cluster('An import manifest of 4 MiB, as one dense list', 'manifest', {
    manifest: configMap('dense', `items: ${denseList(4 * MIB - 1000)}`),
  }),
];
