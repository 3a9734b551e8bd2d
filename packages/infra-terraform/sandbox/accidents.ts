import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { AccidentPlan, Site, Subject } from '@pentad/accidents';
import { encodeSecretData, findCondition, Namespace, READY, Secret } from '@pentad/shared-runtime';
import type { JsonObject } from '@pentad/shared-runtime/data';
import { REASON } from '../src/api/names.ts';
import { Terraform } from '../src/api/resources.ts';
import { SOURCE_KINDS } from '../src/flux/sources.ts';
import { admitTenant, startStandIns, type TerraformServices } from './setup.ts';

type TerraformSite = Site<TerraformServices>;

const SOURCE = 'counted';
const PATIENCE = { timeoutMs: 90_000 };

/** Each resource is a file named for its random ID, so one that is made twice leaves two files. */
const MODULE = `
variable "path" {}
variable "size" {}
variable "token" {}
variable "login" {}
resource "terraform_data" "file" {
  count            = var.size
  triggers_replace = var.path
  provisioner "local-exec" { command = "touch \${self.triggers_replace}/\${self.id}" }
  provisioner "local-exec" {
    when    = destroy
    command = "rm \${self.triggers_replace}/\${self.id}"
  }
}`;

const folderOf = ({ services, namespace }: TerraformSite): string => path.join(services.world, namespace);
const stateOf = ({ namespace, name }: TerraformSite): { namespace: string; name: string } => ({
  namespace,
  name: `tfstate-default-${name}`,
});
const varsOf = (site: TerraformSite, size: number): JsonObject[] => [
  { name: 'path', value: folderOf(site) },
  { name: 'size', value: size },
];

async function prepare(site: TerraformSite): Promise<void> {
  const source = path.join(site.services.sourceFolder, SOURCE);
  for (const folder of [source, folderOf(site)]) mkdirSync(folder, { recursive: true });
  writeFileSync(path.join(source, 'main.tf'), MODULE);
  await admitTenant(site.sandbox, site.namespace);
}

function reaches(site: TerraformSite, ...reasons: string[]): Promise<string> {
  return site.sandbox.eventually(async () => {
    const ready = findCondition((await site.sandbox.client.get(Terraform, site)).status?.conditions, READY);
    if (!reasons.includes(ready?.reason ?? '')) throw new Error(`it says ${JSON.stringify(ready)}`);
    return ready?.message ?? '';
  }, PATIENCE);
}

function subjectWith(variant: string, backendOf: (site: TerraformSite) => JsonObject): Subject<TerraformServices> {
  const create = (site: TerraformSite): Promise<unknown> => {
    const spec = {
      ...{ interval: '1h', retryInterval: '3s', approvePlan: 'auto', destroyResourcesOnDeletion: true },
      ...backendOf(site),
      sourceRef: { kind: 'GitRepository', name: SOURCE },
      vars: varsOf(site, 1),
      varsFrom: [{ kind: 'Secret', name: 'token' }],
      runnerPodTemplate: { spec: { envFrom: [{ prefix: 'TF_VAR_', secretRef: { name: 'login' } }] } },
    };
    const { apiVersion, kind } = SOURCE_KINDS.GitRepository;
    const objects = [
      ...['token', 'login'].map((name) => ({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name },
        data: encodeSecretData({ [name]: 'x' }),
      })),
      { apiVersion, kind, metadata: { name: SOURCE }, spec: { interval: '1h', url: 'https://git.invalid/modules' } },
      { apiVersion: Terraform.apiVersion, kind: Terraform.kind, metadata: { name: site.name }, spec },
    ];
    return site.sandbox.apply(objects, site);
  };
  return {
    kind: Terraform,
    variant,
    create,
    change: (site) => site.sandbox.client.patch(Terraform, site, { spec: { vars: varsOf(site, 2) } }),
    outside: (site) => readdirSync(folderOf(site)),
    refersTo: ({ namespace }) => [
      { kind: SOURCE_KINDS.GitRepository, ref: { namespace, name: SOURCE } },
      ...['token', 'login'].map((name) => ({ kind: Secret, ref: { namespace, name } })),
    ],
    afterNamespaceDeletion: (site) => destroyAsAdvised(site, create),
  };
}

async function destroyAsAdvised(site: TerraformSite, create: (site: TerraformSite) => Promise<unknown>): Promise<void> {
  const { sandbox, namespace } = site;
  const { client } = sandbox;
  const [, command = ''] = /`kubectl (.*?)`/.exec(await reaches(site, REASON.namespaceTerminating)) ?? [];
  await sandbox.kubectl(command.replaceAll("'", '').split(' '));
  await sandbox.eventually(async () => !(await client.find(Namespace, { name: namespace })), PATIENCE);
  await client.create(Namespace, { metadata: { name: namespace } });
  await prepare(site);
  await create(site);
  await reaches(site, REASON.plannedNoChanges, REASON.noDrift);
  await client.delete(Terraform, site);
  await sandbox.eventually(async () => !(await client.find(Terraform, site)), PATIENCE);
  await client.delete(Namespace, { name: namespace });
}

/** A state in a Secret goes back with etcd, and only a later backup of it can make up for that. */
function withDefaultBackend(): Subject<TerraformServices> {
  const subject = subjectWith('default backend', () => ({}));
  let latest: Secret['data'];
  return {
    ...subject,
    async change(site) {
      await subject.change(site);
      if (latest) return;
      await site.sandbox.eventually(
        async () => (await site.sandbox.client.get(Terraform, site)).status?.state?.resources === 2,
        PATIENCE,
      );
      latest = (await site.sandbox.client.get(Secret, stateOf(site))).data;
    },
    async afterRollback(site) {
      await subject.change(site);
      await reaches(site, REASON.stateEmptied);
      await site.sandbox.client.patch(Secret, stateOf(site), { data: latest });
    },
  };
}

export const accidents: AccidentPlan<TerraformServices> = {
  kinds: [Terraform, SOURCE_KINDS.GitRepository],
  stops: [REASON.ownedElsewhere, REASON.stateEmptied, 'OwnershipUnconfirmed', REASON.runnerFailed],
  prepare,
  remade: ({ metadata }) => metadata.name.startsWith('tf-runner-tls-'),
  startSecond: (context, { world }) => startStandIns(context, { world }),
  subjects: [
    withDefaultBackend(),
    subjectWith('outside backend', (site) => ({
      backendConfig: { customConfiguration: `backend "local" { path = "${folderOf(site)}.tfstate" }` },
    })),
  ],
};
