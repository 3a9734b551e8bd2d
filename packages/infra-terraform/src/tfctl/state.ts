// States of the `kubernetes` backend. The CLI's own commands serve the other backends.
import { readFile, writeFile } from 'node:fs/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ADOPT_ANNOTATION, keyOf, Lease, Secret, secretBytes, type ObjectRef } from '@pentad/shared-runtime';
import { decodeText, MIB } from '@pentad/shared-runtime/data';
import { Terraform } from '../api/resources.ts';
import { requestPass } from '../plans/requests.ts';
import { Backups } from '../state/backups.ts';
import { backendOf, type StateLocation } from '../tofu/backend.ts';
import { labelsOf, leaseRef, lockOf, secretName } from '../tofu/kubernetes-state.ts';
import { isWholeState, parseState, summarize } from '../tofu/state.ts';
import { say, succeed, type Command, type Context } from './command.ts';
import { sayTable } from './listing.ts';

type Part = Pick<Secret, 'data'> & { metadata: { name: string } };

/** With no such object, where one of that name would have its state by default. */
async function locate({
  client,
  namespace,
  name,
  values,
}: Context): Promise<{ object?: Terraform; location: StateLocation }> {
  const object = await client.find(Terraform, { namespace, name });
  if (!object) return { location: { namespace, workspace: values.workspace ?? 'default', suffix: name, labels: {} } };
  const { location } = backendOf(object, { local: false, inPod: true, settings: new Map() });
  if (location && !object.spec.backendConfigsFrom?.length) return { object, location };
  throw new Error(
    `the spec of ${keyOf(object.metadata)} does not put its state in a Secret here: use the CLI's state pull and state push`,
  );
}

function partsAt({ client }: Context, location: StateLocation): Promise<Secret[]> {
  return client.list(Secret, { namespace: location.namespace, labels: { matchLabels: labelsOf(location) } });
}

/** Terraform splits a large state over `<name>`, `<name>-part-1` and so on. */
function joined(parts: Part[]): Buffer {
  const sorted = parts.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }));
  return gunzipSync(Buffer.concat(sorted.flatMap((part) => secretBytes(part as Secret, 'tfstate') ?? [])));
}

const holderOf = ({ namespace, name }: Context): { metadata: ObjectRef } => ({ metadata: { namespace, name } });
const backupsOf = ({ client, controllerNamespace }: Context): Backups => new Backups(client, controllerNamespace);

/** An object that has changed its workspace may have left several states. One that has gone may have had any suffix. */
async function copiedParts(context: Context, location: StateLocation): Promise<Part[]> {
  const originals = await backupsOf(context).originals(holderOf(context));
  const copies = Map.groupBy(
    originals.filter(({ metadata }) => metadata.name.startsWith(`tfstate-${location.workspace}-`)),
    ({ metadata }) => metadata.name.replace(/-part-\d+$/, ''),
  );
  const parts = copies.get(secretName(location));
  if (parts || copies.size <= 1) return parts ?? [...copies.values()].flat();
  throw new Error(`there are copies of ${[...copies.keys()].join(' and ')}: put them back with state restore`);
}

async function exportState(context: Context): Promise<void> {
  const { client, values } = context;
  const { location } = await locate(context);
  const name = secretName(location);
  const first = await client.find(Secret, { namespace: location.namespace, name });
  const parts = first
    ? [first, ...(await partsAt(context, location)).filter(({ metadata }) => metadata.name !== name)]
    : await copiedParts(context, location);
  if (parts.length === 0)
    throw new Error(
      `there is no Secret ${name}, and no copy of it in ${context.controllerNamespace}: check the name and --workspace`,
    );
  if (!first) process.stderr.write(`The Secret ${name} has gone, so this is the controller's copy.\n`);
  if (values.filename === undefined) process.stdout.write(joined(parts));
  else await writeFile(values.filename, joined(parts), { mode: 0o600, flag: 'wx' });
}

async function importState(context: Context): Promise<void> {
  const { client, values } = context;
  const file = values.filename;
  if (file === undefined) throw new Error('--filename names the state to import');
  const text = decodeText(await readFile(file));
  if (!isWholeState(text)) throw new Error(`${file} is not a whole state of Terraform 0.12 or later`);
  const packed = gzipSync(text);
  if (packed.length > MIB) throw new Error(`${file} is past the limit of 1 MiB gzipped: use another backend`);
  const { object, location } = await locate(context);
  const ref = { namespace: location.namespace, name: secretName(location) };
  const existing = await client.find(Secret, ref);
  const lease = await client.find(Lease, leaseRef(location));
  const lock = lease && lockOf(lease);
  if (lock) throw new Error(`the state is locked by ${lock.holder}: wait until that run has ended`);
  if (existing) await makeRoom(context, { existing, location, file });
  const labels = {
    ...existing?.metadata.labels,
    ...location.labels,
    ...labelsOf(location),
    'app.kubernetes.io/managed-by': 'terraform',
  };
  const annotations = { ...existing?.metadata.annotations, encoding: 'gzip' };
  const data = { tfstate: packed.toString('base64') };
  if (existing)
    await client.update(Secret, { ...existing, metadata: { ...existing.metadata, labels, annotations }, data });
  else await client.create(Secret, { metadata: { ...ref, labels, annotations }, data });
  succeed(`Imported ${file} into the Secret ${keyOf(ref)}`);
  await adopt(context, object);
}

async function makeRoom(
  context: Context,
  { existing, location, file }: { existing: Secret; location: StateLocation; file: string },
): Promise<void> {
  const { name } = existing.metadata;
  if ((await partsAt(context, location)).length > 1)
    throw new Error(`the state ${name} is split over Secrets: use the CLI's state push`);
  const before = joined([existing]);
  const isEncrypted = before.includes('"encrypted_data"');
  if (!isEncrypted && summarize(parseState(before.toString())).resources === 0) return;
  if (!context.values.force) throw new Error(`the state ${name} holds resources: pass --force to replace it`);
  await writeFile(`${file}.replaced`, before, { mode: 0o600, flag: 'wx' });
  say(`The former state is in ${file}.replaced`);
}

async function adopt({ client }: Context, object: Terraform | undefined): Promise<void> {
  if (object) await requestPass(client, object, { annotations: { [ADOPT_ANNOTATION]: object.metadata.uid } });
  else say('Now make the Terraform object. If it has to adopt the state, its Ready condition says how.');
}

export const STATE_COMMANDS: Record<string, Command> = {
  'state export': {
    argument: 'NAME',
    description: "Print an object's state, or the controller's copy if its Secret has gone",
    options: ['filename', 'workspace', 'controller-namespace'],
    run: exportState,
  },
  'state import': {
    argument: 'NAME',
    description: 'Store a state file as its state',
    options: ['filename', 'workspace', 'force'],
    run: importState,
  },
  'state copies': {
    description: 'List the states that have outlived their Secrets, objects or namespaces',
    options: ['controller-namespace'],
    async run(context) {
      const rows = (await backupsOf(context).originals()).map(({ metadata, holder }) => [
        metadata.namespace,
        holder,
        metadata.name,
      ]);
      if (rows.length === 0) say(`No copies found in ${context.controllerNamespace} namespace`);
      else sayTable([['NAMESPACE', 'NAME', 'SECRET'], ...rows]);
    },
  },
  'state restore': {
    argument: 'NAME',
    description: 'Put such a copy back into its namespace',
    options: ['controller-namespace'],
    async run(context) {
      const isRestored = await backupsOf(context).restore(holderOf(context));
      if (!isRestored)
        throw new Error(`${keyOf(context)} has no copy in ${context.controllerNamespace}, or already has a state`);
      succeed(`Restored the state of ${keyOf(context)}`);
      await adopt(context, await context.client.find(Terraform, context));
    },
  },
};
