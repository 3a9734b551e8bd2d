import { createHeld, together, type LargestInput } from '@pentad/sandbox';
import { encodeSecretData, findCondition, READY, Secret } from '@pentad/shared-runtime';
import { Machine } from '@pentad/shared-runtime/cluster-api';
import { ANNOTATIONS } from '../src/api/names.ts';
import { TalosConfig } from '../src/api/resources.ts';
import { LIMITS } from '../src/talos/limits.ts';
import { createCluster } from './fleet.ts';

const WORKERS = 10;

const sysctls = (count: number, prefix = 'a'): string =>
  JSON.stringify({
    machine: { sysctls: Object.fromEntries(Array.from({ length: count }, (_, n) => [prefix + String(n), '1'])) },
  });
const smallPatches = (count: number): string[] => Array.from({ length: count }, (_, n) => sysctls(1, `p${n}-`));

/** A worker with these patches. It has been dealt with once the reason and message of `Ready` match. */
function worker(
  title: string,
  outcome: RegExp,
  { strategicPatches = [], secret, uses = 1 }: { strategicPatches?: string[]; secret?: string; uses?: number },
): LargestInput {
  return {
    title,
    async prepare({ sandbox: { client }, namespace }) {
      const name = title.toLowerCase().replaceAll(/\W+/g, '-');
      const metadata = { namespace, name };
      await createCluster(client, metadata);
      if (secret) await client.create(Secret, { metadata, data: encodeSecretData({ secret }) });
      const annotations = secret ? { [ANNOTATIONS.patchSecrets]: Array(uses).fill(name).join() } : undefined;
      await client.create(TalosConfig, {
        metadata: { ...metadata, annotations },
        spec: { generateType: 'worker', talosVersion: 'v1.12', strategicPatches },
      });
      const configRef = { apiGroup: TalosConfig.group, kind: TalosConfig.kind, name };
      await createHeld(client, Machine, {
        metadata,
        spec: { clusterName: name, version: 'v1.34.3', bootstrap: { configRef } },
      });
      return async () => {
        const ready = findCondition((await client.get(TalosConfig, metadata)).status?.conditions, READY);
        return outcome.test(`${ready?.reason ?? ''} ${ready?.message ?? ''}`);
      };
    },
  };
}

const ALL_VALUES = { strategicPatches: [sysctls(LIMITS.values - 5000)], secret: sysctls(LIMITS.values - 5000) };

export const largestInputs: LargestInput[] = [
  worker('The most values and then the most patches', /^Ready/, {
    strategicPatches: [sysctls(LIMITS.values - 5000), ...smallPatches(LIMITS.patches - 1)],
  }),
  worker('All the values that the patches may have', /^Ready/, ALL_VALUES),
  worker('One full Secret named 600 times', /^InvalidConfig .*(more than|limit|at most)/, {
    secret: `# ${'x'.repeat(LIMITS.bytes - 100)}`,
    uses: 600,
  }),
  together(
    'All those values, for every worker at once',
    Array.from({ length: WORKERS }, (_, at) => worker(`values ${at}`, /^Ready/, ALL_VALUES)),
  ),
];
