// What the CLI cannot do safely, or quickly, with the objects of its `kubernetes` backend.
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import {
  isForbidden,
  Lease,
  Secret,
  secretBytes,
  type Client,
  type KubeObject,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import { isObjectName } from '../api/labels.ts';
import type { StateLocation } from './backend.ts';
import type { Engine } from './environment.ts';
import type { LockInfo } from './output.ts';
import { parseState, type State } from './state.ts';

const LOCK_INFO = 'app.terraform.io/lock-info';
const MAX_LABEL_LENGTH = 63;
export const STATE_LABELS = { tfstate: 'true' };

export function secretName({ workspace, suffix }: StateLocation): string {
  return `tfstate-${workspace}-${suffix}`;
}

/** The CLI would fail with the API server's words, which give no way out. */
export function checkLocation(location: StateLocation): void {
  const { workspace, suffix } = location;
  const otherSuffix = 'set spec.backendConfig to {secretSuffix: <another>, inClusterConfig: true}';
  if (workspace.length > MAX_LABEL_LENGTH || !isObjectName(workspace)) {
    const rule = `up to ${MAX_LABEL_LENGTH} lower-case letters, digits and dashes`;
    throw new Error(`the workspace "${workspace}" cannot be part of a Secret's name: use ${rule}, or another backend`);
  }
  if (suffix.length > MAX_LABEL_LENGTH || !isObjectName(secretName(location))) {
    throw new Error(
      `the state's suffix "${suffix}" is no name of up to ${MAX_LABEL_LENGTH} characters: ${otherSuffix}`,
    );
  }
}

export function leaseRef(location: StateLocation): ObjectRef {
  return { namespace: location.namespace, name: `lock-${secretName(location)}` };
}

export function lockOf({ metadata, spec }: Lease): LockInfo | undefined {
  if (!spec?.holderIdentity) return undefined;
  const holder = valueAt(tryParseJson(metadata.annotations?.[LOCK_INFO] ?? ''), ['Who']);
  return { id: spec.holderIdentity, holder: typeof holder === 'string' ? holder : '' };
}

/** Those that each of a state's Secrets has. */
export function labelsOf({ workspace, suffix }: StateLocation): Record<string, string> {
  return { ...STATE_LABELS, tfstateSecretSuffix: suffix, tfstateWorkspace: workspace };
}

function partsOf(client: Client, location: StateLocation): Promise<KubeObject[]> {
  return client.list(Secret, {
    namespace: location.namespace,
    labels: { matchLabels: labelsOf(location) },
    metadataOnly: true,
  });
}

/** Spares a start of the CLI. `undefined` for a state that is left to it: too large, encrypted, split or of an old format. */
export async function readPlainState(
  client: Client,
  location: StateLocation,
  maxBytes: number,
): Promise<State | undefined> {
  try {
    const secret = await client.get(Secret, { namespace: location.namespace, name: secretName(location) });
    const packed = secretBytes(secret, 'tfstate') ?? '';
    const text = (await promisify(gunzip)(packed, { maxOutputLength: maxBytes })).toString();
    const stored: unknown = JSON.parse(text);
    const isPlain = valueAt(stored, ['version']) === 4 && Array.isArray(valueAt(stored, ['resources']));
    return isPlain ? parseState(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Runs before init, which would overwrite a state that it does not find, or fail obscurely on one that is split. */
export async function protectState(client: Client, location: StateLocation, engine: Engine): Promise<void> {
  const parts = await partsOf(client, location).catch((error: unknown) => {
    // OpenTofu needs no right to list, and finds the state by its name alone.
    if (engine === 'tofu' && isForbidden(error)) return [];
    throw error;
  });
  if (engine === 'tofu' && parts.some(({ metadata }) => metadata.name.startsWith(`${secretName(location)}-part-`))) {
    throw new Error(
      `Terraform split the state ${secretName(location)} over several Secrets, which OpenTofu cannot read: ` +
        'use a runner image with Terraform, or move the state to another backend',
    );
  }
  // Terraform looks for the state by all of the backend's labels.
  const { labels } = location;
  for (const { metadata } of parts) {
    const lacksOne = Object.entries(labels).some(([key, value]) => metadata.labels?.[key] !== value);
    if (lacksOne) await client.patch(Secret, metadata, { metadata: { labels } });
  }
}

/**
 * Frees the lock if a Lease in this namespace has it. Unlike `force-unlock`, it needs neither init nor a state. The
 * write is locked to the version that was read, so it cannot free a lock taken since.
 */
export async function unlockLease(client: Client, namespace: string | undefined, id: string): Promise<boolean> {
  const leases = await client
    .list(Lease, { namespace, labels: { matchLabels: STATE_LABELS } })
    .catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
      return [];
    });
  const lease = leases.find(({ spec }) => spec?.holderIdentity === id);
  if (!lease) return false;
  delete lease.spec?.holderIdentity;
  delete lease.metadata.annotations?.[LOCK_INFO];
  await client.update(Lease, lease);
  return true;
}

export async function deleteState(client: Client, location: StateLocation): Promise<void> {
  const lease = await client.find(Lease, leaseRef(location));
  if (lease && lockOf(lease)) throw new Error(`the state ${secretName(location)} is locked`);
  for (const { metadata } of await partsOf(client, location)) await client.delete(Secret, metadata, metadata);
  if (lease) await client.delete(Lease, lease.metadata, lease.metadata);
}
