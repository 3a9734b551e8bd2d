import { together, type LargestInput } from '@pentad/sandbox';
import { findCondition, READY, Secret } from '@pentad/shared-runtime';
import { Cluster, kubeconfigSecretName } from '@pentad/shared-runtime/cluster-api';
import { MIB } from '@pentad/shared-runtime/data';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { AGENT_READY, AUTO_IMPORT_LABEL } from '../src/api/names.ts';
import { createCluster } from './fleet.ts';
import { applyCore, applyProvider } from './providers.ts';
import type { RancherServices } from './setup.ts';

type Input = LargestInput<RancherServices>;

const LIMITED = /limit|more than/;

const configMap = (name: string, rest: string): string =>
  `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n${rest}\n`;
const documents = (count: number, rest: string, stem: string): string =>
  Array.from({ length: count }, (_, index) => configMap(`${stem}-${index}`, rest)).join('');
/** A key and its value are eight tokens. */
const denseData = (keys: number): string =>
  `data: {${Array.from({ length: keys }, (_, at) => `k${at}: v`).join(', ')}}`;
const denseList = (bytes: number): string => `[${'1,'.repeat(bytes / 2)}1]`;

/** It has been dealt with once the reason and message of `Ready` match. */
function components(
  title: string,
  name: string,
  { text, metadata, outcome }: { text: () => string; metadata?: string; outcome: RegExp },
): Input {
  return {
    title,
    async prepare({ sandbox: { client }, namespace }) {
      // A cluster has one core, whatever the namespace.
      if ((await client.list(CAPIProvider)).length === 0) await applyCore(client, namespace);
      await applyProvider(client, { namespace, name }, { components: text(), metadata });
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
        const isRefused = LIMITED.test(agent?.message ?? '');
        if (isRefused) stopInjecting?.();
        return isRefused;
      };
    },
  };
}

const DENSE_KUBECONFIG = `---\n${denseList(8000)}\n`.repeat(64);

export const largestInputs: Input[] = [
  components('Components of 31 MiB, in 64 documents', 'spread', {
    text: () => documents(64, `data: {a: ${'x'.repeat(MIB / 2 - 16_000)}}`, 'spread'),
    outcome: /^DeploymentAvailable/,
  }),
  components('Components of 31 MiB, in one dense document', 'dense', {
    text: () => configMap('dense', `items: ${denseList(31 * MIB)}`),
    outcome: LIMITED,
  }),
  components('An object with the most tokens', 'tokens', {
    text: () => configMap('tokens', denseData(49_000)),
    outcome: /^DeploymentAvailable/,
  }),
  components('Components with 5,000 objects', 'most', {
    text: () => documents(5000, '', 'most'),
    outcome: /^DeploymentAvailable/,
  }),
  components('Metadata of 256 KiB, in dense documents', 'metadata', {
    text: () => configMap('metadata', ''),
    metadata: `---\n${denseList(8000)}\n`.repeat(32),
    outcome: LIMITED,
  }),
  cluster('A kubeconfig of 512 KiB, in dense documents', 'kubeconfig', { kubeconfig: DENSE_KUBECONFIG }),
  cluster('A kubeconfig with 3,000 aliases of 500 KB', 'aliases', {
    kubeconfig: `a: &a ${'x'.repeat(500_000)}\nb: [${'*a,'.repeat(3000)}]`,
  }),
  together(
    '50 kubeconfigs of 512 KiB at once',
    Array.from({ length: 50 }, (_, at) => cluster('', `many-${at}`, { kubeconfig: DENSE_KUBECONFIG })),
  ),
  cluster('An import manifest of 4 MiB, as one dense list', 'manifest', {
    manifest: configMap('dense', `items: ${denseList(4 * MIB - 1000)}`),
  }),
];
