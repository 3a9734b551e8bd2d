import { randomInt } from 'node:crypto';
import { isAlreadyExists, type Client } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { RECORD_NAME_ANNOTATION } from '../api/names.ts';
import { ClusterRecord } from '../rancher/kinds.ts';
import { markOn, newRecord, type RecordSettings } from './record.ts';

/** Rancher treats only a record of this form as an imported cluster's. */
const RECORD_NAME = /^c-[a-z0-9]{5}$/;
/** The characters of Kubernetes' own generated names, which spell no words. */
const ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';

/**
 * Creates the record under a name that is first stored on the Cluster, and returns that name. A request that timed out,
 * or a deposed leader's, may land after a list has found nothing: with a generated name it would be a second record.
 */
export async function createRecord(
  cluster: Cluster,
  { local, rancher }: { local: Client; rancher: Client },
  options: RecordSettings,
): Promise<string> {
  const stored = cluster.metadata.annotations?.[RECORD_NAME_ANNOTATION] ?? '';
  const name = RECORD_NAME.test(stored) ? stored : randomName();
  const { metadata } = name === stored ? cluster : await storeName(local, cluster, name);
  try {
    await rancher.create(ClusterRecord, newRecord(name, cluster, options));
  } catch (error) {
    if (!isAlreadyExists(error)) throw error;
    if (markOn(await rancher.get(ClusterRecord, { name })) === options.mark) return name;
    // Another cluster has the name, by chance or because this Cluster is a copy of it.
    return createRecord(await storeName(local, { ...cluster, metadata }, randomName()), { local, rancher }, options);
  }
  return name;
}

function randomName(): string {
  return `c-${Array.from({ length: 5 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('')}`;
}

/** Only onto the version that was read, so that of two instances one wins. */
function storeName(client: Client, { metadata }: Cluster, name: string): Promise<Cluster> {
  const patch = { resourceVersion: metadata.resourceVersion, annotations: { [RECORD_NAME_ANNOTATION]: name } };
  return client.patch(Cluster, { namespace: metadata.namespace, name: metadata.name }, { metadata: patch });
}
