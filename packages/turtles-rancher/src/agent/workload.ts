import {
  defineKind,
  isAlreadyExists,
  isDeleting,
  Namespace,
  Failure,
  Secret,
  secretText,
  Waiting,
  type Client,
  type Kind,
  type KubeObject,
} from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import { FLEET_NAMESPACE } from '../api/names.ts';
import { Deployment } from '../render/kinds.ts';
import { describeManifest, isKind, objectsAt, type Manifest } from '../render/manifest.ts';

const Job = defineKind({ apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs' });
const OLD_FLEET_NAMESPACE = 'fleet-addon-agent';
// A workload cluster is an outside service: it is polled, never watched.
const SOON = { retryAfterMs: 2000 };
const LATER = { retryAfterMs: 15_000 };

/** Creates those of the agent's objects that are missing. The agent updates them itself from then on. */
export async function installAgent(client: Client, manifest: readonly Manifest[]): Promise<void> {
  const objects = await Promise.all(
    manifest.map(async (object) => {
      const kind = await client.discover(object);
      const placed = place(object, kind);
      return { kind, object: placed, live: await client.find(kind, placed.metadata) };
    }),
  );
  const leaving = objects.find(({ live }) => live && isDeleting(live));
  if (leaving) {
    const message = `Waiting for the previous agent's ${describeManifest(leaving.object)} to go from the workload cluster`;
    throw new Waiting('WaitingForAgentRemoval', message, SOON);
  }
  for (const { live } of objects) if (live && isKind(live, Deployment)) await requireOwnAgent(client, live, manifest);
  for (const { kind, object } of objects.filter(({ live }) => !live)) {
    await client.create(kind, object).catch((error: unknown) => {
      if (!isAlreadyExists(error)) throw error;
    });
  }
}

/** An agent's credentials name its record. One that serves another record is never touched. */
async function requireOwnAgent(client: Client, agent: KubeObject, manifest: readonly Manifest[]): Promise<void> {
  const recordIn = (secret: unknown): string | undefined => secretText(secret as Secret, 'namespace');
  const wanted = manifest
    .filter((object) => isKind(object, Secret))
    .map(recordIn)
    .find(Boolean);
  const volume = objectsAt(agent, 'spec.template.spec.volumes').find(({ name }) => name === 'cattle-credentials');
  const name = valueAt(volume, ['secret', 'secretName']);
  const { namespace = '' } = agent.metadata;
  const credentials = typeof name === 'string' ? await client.find(Secret, { namespace, name }) : undefined;
  const served = credentials && recordIn(credentials);
  if (!wanted || !served || served === wanted) return;
  const advice = `to import it here instead, delete its Deployment ${namespace}/${agent.metadata.name}`;
  const message = `The workload cluster already has an agent, for the record ${served.slice(0, 63)}: ${advice}`;
  throw new Failure('AgentOwnedElsewhere', message);
}

/** Rancher's manifest gives a ClusterRoleBinding a namespace. */
function place(object: Manifest, { namespaced }: Kind): Manifest {
  const namespace = namespaced ? (object.metadata.namespace ?? 'default') : undefined;
  return { ...object, metadata: { ...object.metadata, namespace } };
}

/** The Job that Rancher starts when a record is deleted would remove a new agent too. */
export async function requireNoCleanup(client: Client): Promise<void> {
  const jobs = await client.list(Job, {
    labels: { matchLabels: { 'cattle.io/creator': 'norman' } },
    metadataOnly: true,
  });
  const job = jobs.find(({ metadata }) => metadata.generateName === 'cattle-cleanup-')?.metadata;
  if (!job) return;
  const message = `Waiting for the Job ${job.namespace ?? ''}/${job.name} to remove the previous agent and then itself`;
  throw new Waiting('WaitingForAgentRemoval', message, SOON);
}

/** Removes the Fleet add-on's old agent, and returns once Rancher's own has taken its place. */
export async function migrateFleetAgent(client: Client): Promise<void> {
  const old = await client.find(Namespace, { name: OLD_FLEET_NAMESPACE });
  if (old && !isDeleting(old)) await client.delete(Namespace, old.metadata, { uid: old.metadata.uid });
  const waitingFor = (what: string): Waiting =>
    new Waiting('WaitingForFleetMigration', `Waiting for the workload cluster's Namespace ${what}`, LATER);
  if (old) throw waitingFor(`${OLD_FLEET_NAMESPACE} to go`);
  if (!(await client.find(Namespace, { name: FLEET_NAMESPACE }))) throw waitingFor(`${FLEET_NAMESPACE} to appear`);
}
