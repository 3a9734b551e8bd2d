import type { LargestInput } from '@pentad/sandbox';
import { isConditionTrue, READY } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import { AzureManagedMachinePool } from '../src/api/aks-resources.ts';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { Fleet, machineName } from './fleet.ts';
import type { AzureServices } from './setup.ts';

type Input = LargestInput<AzureServices>;

const WORKERS = 10;

const times = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, index) => make(index));

const capabilities = Object.fromEntries(times(40, (index) => [`Capability${index}`, 'True']));
const sizes = times(7000, (index) => ({ name: `Standard_X${index}`, cpus: 2, memoryGb: 8, capabilities }));

interface Case {
  cluster?: Partial<AzureCluster['spec']>;
  machine?: Partial<AzureMachine['spec']>;
  extraSizes?: typeof sizes;
}

/** A cluster, and a machine in it if it has a spec. It has been dealt with once the last of them is ready. */
function built(title: string, name: string, { cluster, machine, extraSizes }: Case): Input {
  return {
    title,
    async prepare({ sandbox: { client }, namespace, services }) {
      // Compute's limit on one VM's polls would stretch 64 extensions over minutes.
      services.azure.configure({ operationMs: 0, limitsResources: false, extraSizes });
      const fleet = await Fleet.start(client, namespace);
      await fleet.addCluster(name, cluster);
      if (machine) await fleet.addMachine(name, 1, { spec: machine });
      return async () => {
        const { status } = machine
          ? await client.get(AzureMachine, { namespace, name: machineName(name, 1) })
          : await client.get(AzureCluster, { namespace, name });
        return isConditionTrue(status?.conditions, READY);
      };
    },
  };
}

async function areReady(reads: Promise<AzureCluster | AzureManagedMachinePool>[]): Promise<boolean> {
  return (await Promise.all(reads)).every(({ status }) => isConditionTrue(status?.conditions, READY));
}

const patchedPools: Input = {
  title: 'An AKS pool with the largest patch, for every worker at once',
  async prepare({ sandbox: { client }, namespace, services }) {
    services.azure.configure({ operationMs: 0 });
    const fleet = await Fleet.start(client, namespace);
    await fleet.addAks('patched');
    const names = times(WORKERS, (index) => `pool${index}`);
    // A key and its value are eight tokens.
    const labels = times(990, (index) => `k${index}: ${'v'.repeat(240)}`).join(', ');
    const add = (name: string): Promise<void> =>
      fleet.addAgentPool('patched', name, {
        asoManagedClustersAgentPoolPatches: [`spec: {nodeLabels: {pool: ${name}, ${labels}}}`],
      });
    await Promise.all(names.map(add));
    return () => areReady(names.map((name) => client.get(AzureManagedMachinePool, { namespace, name })));
  },
};

const largestReplies: Input = {
  title: 'The largest reply, to every worker at once',
  async prepare({ sandbox: { client }, namespace, services }) {
    services.azure.configure({ operationMs: 0 });
    const extraFields = { items: times(260_000, () => ({})), text: 'x'.repeat(3 * MIB) };
    services.azure.inject(
      { method: 'PUT', id: /^\/subscriptions\/reply\d+\/resourceGroups\/\w+$/i },
      { extraFields },
      WORKERS,
    );
    const fleet = await Fleet.start(client, namespace);
    const names = times(WORKERS, (index) => `reply${index}`);
    await Promise.all(names.map((name) => fleet.addCluster(name)));
    return () => areReady(names.map((name) => client.get(AzureCluster, { namespace, name })));
  },
};

const securityRules = times(980, (index) => ({
  name: `rule-${index}`,
  description: 'One of many',
  protocol: 'Tcp' as const,
  priority: 100 + index,
  destinationPorts: String(10_000 + index),
}));

const subnets = times(195, (index) => ({
  name: `s${index}`,
  role: 'node' as const,
  cidrBlocks: [`10.${index + 1}.0.0/16`],
  natGateway: { name: 'shared' },
}));

const cidrBlocks = times(495, (index) => `10.${index >> 8}.${index % 256}.0/24`);

export const largestInputs: Input[] = [
  built('A security group with 980 rules', 'rules', {
    cluster: { networkSpec: { subnets: [{ name: 's', role: 'control-plane', securityGroup: { securityRules } }] } },
  }),
  built('A cluster with 195 subnets', 'subnets', { cluster: { networkSpec: { subnets } } }),
  built('A network of 495 ranges, with a subnet that has them all', 'ranges', {
    cluster: { networkSpec: { vnet: { cidrBlocks }, subnets: [{ name: 's', role: 'cluster', cidrBlocks }] } },
  }),
  built("A region's sizes, with the most values that a reply may have", 'sizes', { extraSizes: sizes }),
  built('A machine with 64 disks, 32 interfaces of 256 addresses, and 64 extensions', 'machine', {
    machine: {
      dataDisks: times(64, (index) => ({ nameSuffix: `d${index}`, diskSizeGB: 4 })),
      networkInterfaces: times(32, () => ({ subnetName: 'machine-node-subnet', privateIPConfigs: 256 })),
      vmExtensions: times(64, (index) => ({ name: `e${index}`, publisher: 'Example', version: '1.0' })),
    },
  }),
  patchedPools,
  largestReplies,
];
