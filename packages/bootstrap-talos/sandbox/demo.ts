import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { run, type DemoContext, type DemoStory } from '@pentad/sandbox';
import { findCondition, Secret, secretText, type Kind } from '@pentad/shared-runtime';
import { Cluster, isControlPlaneMachine, Machine } from '@pentad/shared-runtime/cluster-api';
import { TalosConfig } from '../src/api/resources.ts';
import { parseClientConfig } from '../src/talos/index.ts';
import { ExampleCluster, ExampleMachine } from './setup.ts';

const CLUSTER = 'demo';
const PROVISIONED = { initialization: { provisioned: true } };

export const demo: DemoStory = {
  title: 'bootstrap-talos: Machines get their Talos configs',
  async run(context) {
    await applyExample(context);
    await provisionCluster(context);
    await validateConfigs(context);
    await startMachines(context);
  },
  async cleanUp({ sandbox: { client }, narrator, namespace }) {
    await client.delete(Cluster, { namespace, name: CLUSTER });
    await narrator.until('the deleted Cluster to take everything with it', async () => {
      const kinds: Kind[] = [Cluster, Machine, TalosConfig, Secret];
      const left = await Promise.all(kinds.map((kind) => client.list(kind, { namespace })));
      return left.flat().length === 0 && 'no Machine, TalosConfig or Secret is left';
    });
  },
};

async function applyExample({ sandbox, narrator, namespace }: DemoContext): Promise<void> {
  await narrator.step('Applying a Cluster with three control plane and two worker Machines', async () => {
    const example = await readFile(path.join(import.meta.dirname, '../examples/cluster.yaml'), 'utf8');
    return `${(await sandbox.apply(example, { namespace })).length} objects`;
  });
  await narrator.until('each TalosConfig to say what it needs', async () => {
    const configs = await sandbox.client.list(TalosConfig, { namespace });
    const reasons = configs.map(({ status }) => findCondition(status?.conditions, 'Ready')?.reason);
    return reasons.every((reason) => reason === 'WaitingForClusterInfrastructure') && 'all wait for the infrastructure';
  });
}

async function provisionCluster({ sandbox: { client }, narrator, namespace }: DemoContext): Promise<void> {
  await narrator.step('Marking the infrastructure as provisioned, as its provider would', async () => {
    await client.patch(ExampleCluster, { namespace, name: CLUSTER, subresource: 'status' }, { status: PROVISIONED });
    return 'done';
  });
  await narrator.until('every Machine to get its bootstrap data', async () => {
    const machines = await client.list(Machine, { namespace });
    return machines.every(({ spec }) => spec.bootstrap.dataSecretName) && `${machines.length} Machines have it`;
  });
  await narrator.kubectl('get', 'talosconfigs', '-n', namespace);
}

async function validateConfigs({ sandbox, narrator, namespace }: DemoContext): Promise<void> {
  const directory = sandbox.directory();
  for (const { metadata, spec } of await sandbox.client.list(Machine, { namespace })) {
    await narrator.step(`Running talosctl validate on the config of ${metadata.name}`, async () => {
      const secret = await sandbox.client.get(Secret, { namespace, name: spec.bootstrap.dataSecretName ?? '' });
      const file = `${metadata.name}.yaml`;
      await writeFile(path.join(directory, file), secretText(secret, 'value') ?? '');
      const options = { cwd: directory, env: { HOME: directory } };
      const { code, stdout, stderr } = await run('talosctl', ['validate', '--mode=metal', `--config=${file}`], options);
      if (code !== 0) throw new Error(`talosctl refuses the config: ${stderr}`);
      return stdout.trim();
    });
  }
}

async function startMachines({ sandbox: { client }, narrator, namespace }: DemoContext): Promise<void> {
  const machines = await client.list(Machine, { namespace });
  await narrator.step('Giving each machine an address, as its provider would', async () => {
    for (const [index, { metadata }] of machines.entries()) {
      const ref = { namespace, name: metadata.name };
      const addresses = [{ type: 'InternalIP', address: `192.0.2.${21 + index}` }];
      await client.patch(ExampleMachine, ref, { spec: { providerID: `example://${metadata.name}` } });
      await client.patch(ExampleMachine, { ...ref, subresource: 'status' }, { status: { ...PROVISIONED, addresses } });
    }
    return 'done';
  });
  await narrator.until('the client config to list the control plane', async () => {
    const secret = await client.get(Secret, { namespace, name: `${CLUSTER}-talosconfig` });
    const endpoints = parseClientConfig(secretText(secret, 'talosconfig') ?? '')?.endpoints ?? [];
    return endpoints.length === machines.filter(isControlPlaneMachine).length && endpoints.join(', ');
  });
  await narrator.kubectl('get', 'secrets', '-n', namespace);
}
