import { cp, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { atMost, median, timed, type BenchContext, type Row } from '@pentad/bench';
import { run } from '@pentad/sandbox';
import { findCondition, READY, Secret } from '@pentad/shared-runtime';
import { TerraformMachine } from '../src/api/cluster-api.ts';
import { watchUntil } from './bench-watch.ts';
import { BOOTSTRAP_DATA, BOOTSTRAP_SECRET, Fleet, MODULES } from './fleet.ts';
import { startStandIns, type TerraformServices } from './setup.ts';

type Context = BenchContext<TerraformServices>;

const MACHINES = Array.from({ length: 20 }, (_, index) => `m${index}`);
const CONCURRENCY = 4;

/** Adds the time that a cloud takes over a create to the example module, which takes none. */
async function slowDown(module: string, seconds: number): Promise<void> {
  const wait = `resource "terraform_data" "boot" {\n  provisioner "local-exec" { command = "sleep ${seconds}" }\n}\n`;
  if (seconds > 0) await writeFile(path.join(module, 'boot.tf'), wait);
}

export async function measureMachines(context: Context, createSeconds: number, rounds: number): Promise<Row> {
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(await byController(context, createSeconds));
    theirs.push(await byHand(context, createSeconds));
  }
  const [own, hand] = [median(ours), median(theirs)];
  return atMost(1.5, {
    measure: `${MACHINES.length} machines whose create takes ${createSeconds} s, ${CONCURRENCY} at a time with no runner to start, against init, plan, apply and output`,
    figures: `${own.toFixed(1)} s; by hand ${hand.toFixed(1)} s`,
    value: own / hand,
    unit: '×',
  });
}

/** From the bootstrap data to the last machine that is ready. The controller runs the CLI itself, so no Pod starts. */
async function byController({ sandbox }: Context, createSeconds: number): Promise<number> {
  const { client } = sandbox;
  const stop = sandbox.checkpoint();
  const namespace = await sandbox.namespace();
  const services = await startStandIns({ sandbox, namespace, defer: (end) => sandbox.defer(end) });
  await slowDown(path.join(services.sourceFolder, MODULES, 'local-machine'), createSeconds);
  const options = { args: [`--concurrent=${CONCURRENCY}`], env: { INSECURE_LOCAL_RUNNER: '1' } };
  await sandbox.launch('infra-terraform', { namespace, services, ...options });
  const fleet = await new Fleet({ sandbox, services, namespace }).prepare();
  await client.delete(Secret, { namespace, name: BOOTSTRAP_SECRET });
  await fleet.addCluster('bench');
  for (const name of MACHINES) await fleet.addMachine('bench', name);
  const reach = (reason: string): Promise<void> =>
    watchUntil(
      sandbox,
      { kind: TerraformMachine, namespace, names: MACHINES },
      ({ status }) => findCondition(status?.conditions, READY)?.reason === reason,
    );
  await reach('WaitingForBootstrapData');
  return timed(() => fleet.prepare().then(() => reach(READY))).finally(stop);
}

async function byHand({ sandbox, services }: Context, createSeconds: number): Promise<number> {
  const namespace = await sandbox.namespace();
  const folders: string[] = [];
  for (const name of MACHINES) {
    const cwd = sandbox.directory();
    const backend = { kubernetes: { secret_suffix: name, namespace } };
    const variables = {
      ...{ machine_name: name, machine_role: 'worker', bootstrap_data: BOOTSTRAP_DATA },
      cluster_outputs: { network: { folder: cwd, mtu: 1450 } },
    };
    await cp(path.join(services.sourceFolder, MODULES, 'local-machine'), cwd, { recursive: true });
    await slowDown(cwd, createSeconds);
    await writeFile(path.join(cwd, 'backend.tf.json'), JSON.stringify({ terraform: { backend } }));
    await writeFile(path.join(cwd, 'terraform.tfvars.json'), JSON.stringify(variables));
    folders.push(cwd);
  }
  const worker = async (): Promise<void> => {
    for (let cwd = folders.pop(); cwd !== undefined; cwd = folders.pop()) {
      const env = { ...services.env, KUBE_CONFIG_PATH: sandbox.kubeconfig, HOME: cwd, CHECKPOINT_DISABLE: '1' };
      for (const line of ['init', 'plan -out=tfplan', 'apply tfplan', 'output -json']) {
        const { code, stderr } = await run('tofu', line.split(' '), { cwd, env });
        if (code !== 0) throw new Error(`tofu ${line} failed: ${stderr}`);
      }
    }
  };
  return timed(() => Promise.all(Array.from({ length: CONCURRENCY }, worker)));
}
