// How tfctl and the branch planner ask a controller for work. tofu-controller understands the same requests.
import type { Client } from '@pentad/shared-runtime';
import type { JsonObject } from '@pentad/shared-runtime/data';
import { REQUESTED_AT } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';

/** Returns what `status.lastHandledReconcileAt` will say once the pass has ended. */
export async function requestPass(
  client: Client,
  { metadata }: Terraform,
  { annotations, spec }: { annotations?: JsonObject; spec?: JsonObject } = {},
): Promise<string> {
  const requestedAt = new Date().toISOString();
  const patch = { metadata: { uid: metadata.uid, annotations: { ...annotations, [REQUESTED_AT]: requestedAt } }, spec };
  await client.patch(Terraform, metadata, patch);
  return requestedAt;
}

/** Drops the pending plan, and asks for a pass. */
export async function requestReplan(client: Client, object: Terraform, annotations?: JsonObject): Promise<string> {
  const { namespace, name, resourceVersion } = object.metadata;
  const status = { plan: { pending: '' }, lastPlannedRevision: '', lastAttemptedRevision: '' };
  await client.patch(Terraform, { namespace, name, subresource: 'status' }, { metadata: { resourceVersion }, status });
  return requestPass(client, object, { annotations });
}
