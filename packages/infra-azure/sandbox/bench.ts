import { atMost, inBatches, timed, type BenchContext, type ProviderBench } from '@pentad/bench';
import { AzureMachine } from '../src/api/resources.ts';
import { Fleet, machineName } from './fleet.ts';
import type { AzureServices } from './setup.ts';

const OPERATION_SECONDS = 3;
/** The control plane's: public IP, NAT gateway, subnet, NAT rule, interface, VM. A group takes no operation. */
const LONGEST_CHAIN = 6;
/** So few fit the burst that Azure allows a subscription, whose refill would otherwise be all that is measured. */
const MACHINES_PER_SUBSCRIPTION = 20;

async function build(context: BenchContext<AzureServices>, machines: number): Promise<void> {
  const { sandbox, namespace, until } = context;
  const fleet = await Fleet.start(sandbox.client, namespace);
  const clusters = Math.ceil(machines / MACHINES_PER_SUBSCRIPTION);
  const placeOf = (index: number): [string, number] => [`c${index % clusters}`, Math.floor(index / clusters)];
  await inBatches(clusters, (index) => fleet.addCluster(`c${index}`));
  await inBatches(machines, (index) => fleet.addMachine(...placeOf(index)));
  for (let index = 0; index < machines; index++) {
    const name = machineName(...placeOf(index));
    await until(async () => (await sandbox.client.get(AzureMachine, { namespace, name })).status?.ready === true);
  }
}

export const bench: ProviderBench<AzureServices> = {
  idleMiB: 100,
  load: { units: `machines (${MACHINES_PER_SUBSCRIPTION} to a cluster and subscription)`, usual: 100, run: build },
  async measure(context) {
    context.services.azure.configure({ operationMs: OPERATION_SECONDS * 1000 });
    const seconds = await timed(() => build(context, 10));
    return [
      atMost(1.2, {
        measure: 'default cluster and 10 machines, against the longest chain of operations',
        figures: `${seconds.toFixed(1)} s; ${LONGEST_CHAIN} operations of ${OPERATION_SECONDS} s`,
        value: seconds / (LONGEST_CHAIN * OPERATION_SECONDS),
        unit: '×',
      }),
    ];
  },
};
