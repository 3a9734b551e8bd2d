import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  encodeSecretData,
  findCondition,
  Lease,
  Pod,
  READY,
  Secret,
  secretText,
  type Kind,
} from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import type { Check, SoakContext, WorkloadFactory } from '@pentad/soak';
import { isChild } from '../src/api/child.ts';
import { APPROVE_PLAN } from '../src/api/names.ts';
import { Terraform } from '../src/api/resources.ts';
import { lockOf, STATE_LABELS } from '../src/tofu/kubernetes-state.ts';
import { GitRepository } from '../src/flux/sources.ts';
import { accidents } from './accidents.ts';
import { JOIN_TOKEN } from './fleet.ts';
import { plannerOptions } from './planner.ts';
import { admitTenant, type TerraformServices } from './setup.ts';
import { SoakFleet } from './soak-fleet.ts';
import { isOfPlanner, resourcesIn, SoakRequests } from './soak-requests.ts';

const PASSWORD = 'soak-password-5f1c9e';
const FOREIGN = 'tfstate-default-foreign';

/** Its resource is a file named for the resource's random ID, so one that is made twice leaves two files. */
const MODULE = `
variable "path" {}
variable "word" {}
variable "password" {}
resource "terraform_data" "file" {
  triggers_replace = { path = var.path, word = var.word }
  provisioner "local-exec" { command = "echo \${var.password}; touch \${self.triggers_replace.path}.\${self.id}" }
  provisioner "local-exec" {
    when    = destroy
    command = "rm -f \${self.triggers_replace.path}.\${self.id}"
  }
}
output "word" { value = terraform_data.file.triggers_replace.word }
`;

interface Units extends SoakContext<TerraformServices> {
  /** The word that each live unit was last given. */
  wanted: Map<string, string>;
  folder: string;
}

/**
 * A unit is an object with one resource, which each change replaces, a machine and a pull request. Some keep their runner
 * between passes.
 */
export const soak: WorkloadFactory<TerraformServices> = async (context) => {
  const { sandbox, namespace, services, random } = context;
  const { client } = sandbox;
  const [wanted, folder] = [new Map<string, string>(), path.join(services.world, 'soak')];
  const units = { ...context, wanted, folder };
  let changes = 0;
  const nextVars = (name: string): { name: string; value: string }[] => {
    const word = `word-${++changes}`;
    wanted.set(name, word);
    return Object.entries({ word, path: path.join(folder, name) }).map(([name, value]) => ({ name, value }));
  };
  mkdirSync(folder);
  await admitTenant(sandbox, namespace);
  mkdirSync(path.join(services.sourceFolder, 'module'));
  writeFileSync(path.join(services.sourceFolder, 'module/main.tf'), MODULE);
  const source = { interval: '1h', url: 'https://git.invalid/module.git' };
  await client.create(GitRepository, { metadata: { namespace, name: 'module' }, spec: source });
  await client.create(Secret, { metadata: { namespace, name: 'in' }, data: encodeSecretData({ password: PASSWORD }) });
  const [fleet, requests] = [await SoakFleet.start(context), await SoakRequests.start(context)];

  return {
    capacity: 2,
    kinds: accidents.kinds,
    args: ['--concurrent=3'],
    companion: plannerOptions(namespace, { args: ['--polling-interval=2s'] }),
    async create(name) {
      requests.open(name);
      await fleet.create(name);
      await sandbox.apply(
        [
          {
            apiVersion: Terraform.apiVersion,
            kind: Terraform.kind,
            metadata: { name },
            spec: {
              ...{ interval: '1h', retryInterval: '2s', approvePlan: 'auto', engine: 'tofu' },
              sourceRef: { kind: 'GitRepository', name: 'module' },
              vars: nextVars(name),
              varsFrom: [{ kind: 'Secret', name: 'in' }],
              writeOutputsToSecret: { name: `${name}-outputs` },
              alwaysCleanupRunnerPod: random.below(3) === 0,
              destroyResourcesOnDeletion: true,
              tfstate: { deleteAfterDestroy: true },
            },
          },
        ],
        { namespace },
      );
    },
    async change(name) {
      requests.push(name);
      await fleet.change(name);
      await client.patch(Terraform, { namespace, name }, { spec: { vars: nextVars(name) } });
    },
    async remove(name) {
      wanted.delete(name);
      requests.close(name);
      await fleet.remove(name);
      await client.delete(Terraform, { namespace, name });
    },
    disturb() {
      services.sources.failures.splice(0, Infinity, random.pick([429, 503]));
      requests.faults.push(random.pick(['limited', 'failing', 'lost']));
    },
    calm: () => [services.sources.failures, requests.faults].map((faults) => faults.splice(0)),
    secrets: () => [PASSWORD, JOIN_TOKEN, requests.token],
    checks: [
      converged(units),
      wholeState(units),
      nothingLeft(units),
      await foreignState(units),
      ...fleet.checks,
      ...requests.checks,
    ],
  };
};

const someUnit = ({ wanted }: Units): string => [...wanted.keys()][0] ?? '';
const difference = (a: string[], b: string[]): string[] => [...new Set(a).symmetricDifference(new Set(b))];

/** An outage can hide an apply's outcome, and the next plan then waits for a person. `wholeState` judges what follows. */
async function approveIfHeld({ sandbox }: Units, { metadata, status }: Terraform): Promise<void> {
  const { held, pending } = status?.plan ?? {};
  if (!held || metadata.annotations?.[APPROVE_PLAN] === pending) return;
  await sandbox.client.patch(Terraform, metadata, { metadata: { annotations: { [APPROVE_PLAN]: pending } } });
}

function converged(units: Units): Check {
  const { sandbox, namespace, wanted } = units;
  const outputsOf = (name: string): { namespace: string; name: string } => ({ namespace, name: `${name}-outputs` });
  const describe = async ({ metadata: { name }, status }: Terraform): Promise<string> => {
    const [ready, outputs] = [
      findCondition(status?.conditions, READY),
      await sandbox.client.find(Secret, outputsOf(name)),
    ];
    return `${name}: ${(ready?.status === 'True' ? outputs && secretText(outputs, 'word') : ready?.message) ?? ''}`;
  };
  return {
    name: 'every object is ready with the output last asked of it, and no other is left',
    async problems() {
      const objects = await sandbox.client.list(Terraform, { namespace });
      for (const object of objects) await approveIfHeld(units, object);
      const shown = await Promise.all(
        objects.filter((object) => !isChild(object) && !isOfPlanner(object)).map(describe),
      );
      return difference(
        shown,
        [...wanted].map(([name, word]) => `${name}: ${word}`),
      );
    },
    sabotage: () => sandbox.client.delete(Secret, outputsOf(someUnit(units))),
  };
}

function wholeState(units: Units): Check {
  const { sandbox, namespace, wanted, folder } = units;
  const filesOf = async (name: string): Promise<string[]> => {
    const secret = await sandbox.client.find(Secret, { namespace, name: `tfstate-default-${name}` });
    const instances = resourcesIn(secret).flatMap((each) => each.instances);
    return instances.map((each) => `${name}.${String(valueAt(each, ['attributes', 'id']))}`);
  };
  return {
    name: 'the states hold exactly the resources that exist',
    problems: async () => difference((await Promise.all([...wanted.keys()].map(filesOf))).flat(), readdirSync(folder)),
    sabotage: () => writeFileSync(path.join(folder, `${someUnit(units)}.twice`), ''),
  };
}

function nothingLeft(units: Units): Check {
  const { sandbox, namespace, wanted } = units;
  const { client } = sandbox;
  return {
    name: 'no state is locked, and a deleted object leaves no Pod, Secret or Lease',
    async problems() {
      const kinds: Kind[] = [Pod, Secret, Lease];
      const all = await Promise.all(kinds.map((kind) => client.list(kind, { namespace })));
      const left = all.flat().filter(({ metadata }) => {
        const [unit] = /\bu\d+\b/.exec(metadata.name) ?? [];
        return unit !== undefined && !wanted.has(unit);
      });
      const locked = (await client.list(Lease, { namespace })).filter((lease) => lockOf(lease));
      return [...left, ...locked].map(({ metadata }) => metadata.name).filter((name) => !name.endsWith(FOREIGN));
    },
    sabotage: () =>
      client.patch(
        Lease,
        { namespace, name: `lock-tfstate-default-${someUnit(units)}` },
        { spec: { holderIdentity: 'x' } },
      ),
  };
}

async function foreignState({ sandbox: { client }, namespace }: Units): Promise<Check> {
  const metadata = { namespace, labels: STATE_LABELS };
  const state = await client.create(Secret, { metadata: { ...metadata, name: FOREIGN } });
  const spec = { holderIdentity: 'someone' };
  const lock = await client.create(Lease, { metadata: { ...metadata, name: `lock-${FOREIGN}` }, spec });
  return {
    name: "someone else's state and its lock are untouched",
    async problems() {
      const now = [await client.find(Secret, state.metadata), await client.find(Lease, lock.metadata)];
      return [state, lock]
        .filter((each, index) => each.metadata.resourceVersion !== now[index]?.metadata.resourceVersion)
        .map((each) => each.metadata.name);
    },
    sabotage: () => client.delete(Lease, lock.metadata),
  };
}
