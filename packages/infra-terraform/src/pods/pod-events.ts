// What the kubelet says of a Pod only in Events.
import { Event, truncate, type Client, type ObjectRef, type Pod } from '@pentad/shared-runtime';
import { sortedBy } from '@pentad/shared-runtime/data';

/** A tenant can make any number of large Events. */
const PAGE_SIZE = 8;

/** Why it does not start. The scheduler writes its refusal into the Pod, but a volume that cannot be mounted is an Event. */
export async function obstacleOf(client: Client, { metadata, status }: Pod): Promise<string | undefined> {
  const unscheduled = status?.conditions?.find((each) => each.type === 'PodScheduled' && each.status === 'False');
  return inWords(unscheduled ?? (await latestEvent(client, metadata, { type: 'Warning' })));
}

/** A Pod that is evicted for its disk and ends within its two seconds of grace is `Succeeded`, with no reason. */
export async function evictionOf(client: Client, pod: ObjectRef & { uid: string }): Promise<string | undefined> {
  return inWords(await latestEvent(client, pod, { reason: 'Evicted' }));
}

async function latestEvent(
  client: Client,
  { namespace, uid }: ObjectRef & { uid: string },
  fields: Record<string, string>,
): Promise<Event | undefined> {
  const selection = { namespace, fields: { 'involvedObject.uid': uid, ...fields }, pageSize: PAGE_SIZE };
  let latest: Event[] = [];
  try {
    for await (const { items } of client.pages(Event, selection)) {
      latest = sortedBy([...latest, ...items], (each) => each.lastTimestamp ?? '').slice(-1);
    }
    return latest[0];
  } catch {
    return undefined;
  }
}

function inWords(cause: { reason?: string; message?: string } | undefined): string | undefined {
  return cause && truncate(`${cause.reason ?? ''}: ${cause.message ?? ''}`.trim(), 1000);
}
