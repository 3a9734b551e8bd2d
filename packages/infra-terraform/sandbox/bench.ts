import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { atMost, inBatches, median, timed, type BenchContext, type ProviderBench, type Row } from '@pentad/bench';
import { run } from '@pentad/sandbox';
import { findCondition, isConditionTrue, READY } from '@pentad/shared-runtime';
import type { JsonObject } from '@pentad/shared-runtime/data';
import { REASON, REQUESTED_AT } from '../src/api/names.ts';
import { Terraform } from '../src/api/resources.ts';
import { measureMachines } from './bench-machines.ts';
import { watchUntil } from './bench-watch.ts';
import type { TerraformServices } from './setup.ts';

type Context = BenchContext<TerraformServices>;
/** Seconds for the first Ready, and for a drift check. */
type Times = [number, number];

const ROUNDS = 5;

/** Two resources and one provider. */
const moduleOf = (name: string): string => `
variable "folder" {}
resource "local_file" "file" {
  count    = 2
  filename = "\${var.folder}/${name}-\${count.index}"
  content  = "hello"
}
output "id" { value = local_file.file[0].id }
`;

async function create({ sandbox, namespace, services }: Context, name: string, more: JsonObject = {}): Promise<void> {
  await services.sources.publish({ namespace, name }, { files: { 'main.tf': moduleOf(name) } });
  const sourceRef = { kind: 'GitRepository', name };
  const spec = { interval: '1h', approvePlan: 'auto', engine: 'tofu', sourceRef, ...more };
  const { apiVersion, kind } = Terraform;
  await sandbox.apply([{ apiVersion, kind, metadata: { name }, spec }], { namespace });
}

function reach({ sandbox, namespace }: Context, name: string, reason: string): Promise<void> {
  return watchUntil(
    sandbox,
    { kind: Terraform, namespace, names: [name] },
    ({ status }) =>
      findCondition(status?.conditions, READY)?.reason === reason && Boolean(status?.lastAttemptedRevision),
  );
}

async function byController(context: Context, name: string): Promise<Times> {
  const { sandbox, namespace } = context;
  const edit = (patch: JsonObject, reason: string): Promise<number> =>
    timed(() => sandbox.client.patch(Terraform, { namespace, name }, patch).then(() => reach(context, name, reason)));
  // A wrong path starts the runner, and stops the pass before any command.
  await create(context, name, { alwaysCleanupRunnerPod: false, path: 'absent' });
  await reach(context, name, REASON.artifactFailed);
  return [
    await edit({ spec: { path: null } }, REASON.applied),
    await edit({ metadata: { annotations: { [REQUESTED_AT]: 'now' } } }, REASON.noDrift),
  ];
}

async function byHand({ sandbox, namespace, services }: Context, name: string): Promise<Times> {
  const cwd = sandbox.directory();
  const backend = `terraform {\n backend "kubernetes" {\n secret_suffix = "${name}"\n namespace = "${namespace}"\n }\n}`;
  await writeFile(path.join(cwd, 'main.tf'), moduleOf(name) + backend);
  const env = { ...services.env, KUBE_CONFIG_PATH: sandbox.kubeconfig, HOME: cwd, CHECKPOINT_DISABLE: '1' };
  const commands = (...lines: string[]): Promise<number> =>
    timed(async () => {
      for (const line of lines) {
        const { code, stderr } = await run('tofu', line.split(' '), { cwd, env });
        if (code !== 0) throw new Error(`tofu ${line} failed: ${stderr}`);
      }
    });
  return [await commands('init', 'plan -out=tfplan', 'apply tfplan', 'output -json'), await commands('plan')];
}

export const bench: ProviderBench<TerraformServices> = {
  idleMiB: 70,
  peak: { count: 20, limitMiB: 90 },
  load: {
    units: 'objects',
    usual: 10,
    async run(context, count) {
      const { sandbox, namespace, until } = context;
      await inBatches(count, (index) => create(context, `m${index}`));
      for (let index = 0; index < count; index++) {
        const ref = { namespace, name: `m${index}` };
        await until(async () => isConditionTrue((await sandbox.client.get(Terraform, ref)).status?.conditions, READY));
      }
    },
  },
  async measure(context) {
    const [ours, theirs]: [Times[], Times[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      ours.push(await byController(context, `ours${round}`));
      theirs.push(await byHand(context, `hand${round}`));
    }
    const row = (measure: string, part: 0 | 1): Row => {
      const [own, hand] = [median(ours.map((each) => each[part])), median(theirs.map((each) => each[part]))];
      const figures = `${own.toFixed(2)} s; by hand ${hand.toFixed(2)} s`;
      return atMost(1.5, { measure, figures, value: own / hand, unit: '×' });
    };
    return [
      row('first Ready with a warm runner, against init, plan, apply and output', 0),
      row('a drift check with a warm runner, against plan', 1),
      // Most of this row is waiting, which does not vary.
      await measureMachines(context, 3, 1),
      await measureMachines(context, 0, 3),
    ];
  },
};
