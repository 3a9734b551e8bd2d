import { randomBytes } from 'node:crypto';
import { loadSetup, PrivateSandbox } from '@pentad/sandbox';
import { Secret } from '@pentad/shared-runtime';
import { inBatches, settledMemory } from './measure.ts';
import { loadBench } from './providers.ts';
import { atMost, figure, type Row } from './rows.ts';

const SECRETS = 10_000;
const SECRET_BYTES = 20 * 1024;
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Each bundle as it is deployed: in an empty cluster, then started again in one that is full of others' Secrets. */
export async function measureFootprints(providers: string[]): Promise<Row[]> {
  await using sandbox = await PrivateSandbox.start({ providers, idleWebhooks: false });
  const memoryOf = async (name: string): Promise<number> => {
    const setup = await loadSetup(name);
    const services = setup.start ? await sandbox.startServices(setup) : {};
    await using controller = await sandbox.launch(name, { services, webhooks: true, leaderElect: true });
    const memory = await settledMemory(controller);
    await controller.stop();
    return memory;
  };
  const measureAll = async (): Promise<number[]> => {
    const stopServices = sandbox.checkpoint();
    return Promise.all(providers.map(memoryOf)).finally(stopServices);
  };
  const idle = await measureAll();
  await addSecrets(sandbox);
  const crowded = await measureAll();

  const rows = [];
  for (const [index, name] of providers.entries()) {
    const [before = NaN, after = NaN] = [idle[index], crowded[index]];
    rows.push(
      atMost((await loadBench(name)).idleMiB, { measure: `${name}: idle memory`, value: before, unit: ' MiB' }),
      atMost(25, {
        measure: `${name}: added by 10,000 unrelated Secrets`,
        figures: `${figure(after)} MiB in all`,
        value: after - before,
        unit: ' MiB',
      }),
    );
  }
  return rows;
}

/** Half of them as `kubectl apply` leaves them, with a copy of their data in an annotation. */
async function addSecrets(sandbox: PrivateSandbox): Promise<void> {
  const namespace = await sandbox.namespace();
  await inBatches(SECRETS, (index) => {
    const data = { value: randomBytes(SECRET_BYTES).toString('base64') };
    const annotations = index % 2 === 0 ? { [LAST_APPLIED]: JSON.stringify({ data }) } : undefined;
    return sandbox.client.create(Secret, { metadata: { namespace, name: `s${index}`, annotations }, data });
  });
}
