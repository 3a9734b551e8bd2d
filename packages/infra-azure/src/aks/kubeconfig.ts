import type { TokenCredential } from '@azure/core-auth';
import {
  controllerOf,
  controllerReference,
  edit,
  encodeSecretData,
  parseWith,
  Secret,
  Stalled,
  type KubeObject,
  type Manager,
  type Run,
} from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL, CLUSTER_SECRET_TYPE } from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments, parseYamlDocuments } from '@pentad/shared-runtime/data';
import * as z from 'zod';

/** The application that stands for every AKS API server. */
const AKS_SCOPE = '6dae42f8-4368-4678-94ff-3960e28e3630/.default';
const SHORTEST_RENEWAL_MS = 30_000;

const kubeconfigSchema = z.looseObject({
  clusters: z.array(z.looseObject({ cluster: z.looseObject({ 'certificate-authority-data': z.string().optional() }) })),
  users: z.array(z.looseObject({ user: z.looseObject({}) })),
});

function parse(text: string): z.output<typeof kubeconfigSchema> {
  const subject = "AKS's kubeconfig";
  return parseWith(
    kubeconfigSchema,
    parseYamlDocuments(text, subject, { maxBytes: 262_144, maxTokens: 10_000 })[0],
    subject,
  );
}

export function authorityIn(kubeconfig: string): Buffer {
  return Buffer.from(parse(kubeconfig).clusters[0]?.cluster['certificate-authority-data'] ?? '', 'base64');
}

/** Puts a token in place of each user's plugin, which Cluster API cannot run. It is due again at half of its life. */
export async function withToken(
  kubeconfig: string,
  credential: TokenCredential,
  now: Date,
): Promise<{ text: string; renewInMs: number }> {
  const { token = '', expiresOnTimestamp = 0 } = (await credential.getToken(AKS_SCOPE)) ?? {};
  const config = parse(kubeconfig);
  const users = config.users.map((each) => ({ ...each, user: { token } }));
  const renewInMs = Math.max(SHORTEST_RENEWAL_MS, (expiresOnTimestamp - now.getTime()) / 2);
  return { text: formatYamlDocuments([{ ...config, users }]), renewInMs };
}

export interface ClusterSecret {
  name: string;
  clusterName: string;
  values: Record<string, string | Buffer>;
}

/** Whether it is the control plane's, or was before a restore stripped its owner. */
export function isForCluster(existing: KubeObject, owner: KubeObject, clusterName: string): boolean {
  const controller = controllerOf(existing);
  if (!controller) return existing.metadata.labels?.[CLUSTER_NAME_LABEL] === clusterName;
  return controller.kind === owner.kind && controller.name === owner.metadata.name;
}

/** Writes our keys of one of a control plane's Secrets, if they have changed. */
export async function writeSecret(
  { object: owner, client }: Run<KubeObject>,
  manager: Manager,
  { name, clusterName, values }: ClusterSecret,
): Promise<void> {
  const ref = { namespace: owner.metadata.namespace, name };
  const data = encodeSecretData(values);
  const existing = (await manager.secrets().find(ref)) ?? (await client.find(Secret, ref));
  const labels = { [CLUSTER_NAME_LABEL]: clusterName };
  if (!existing) {
    await client.create(Secret, {
      metadata: { ...ref, labels, ownerReferences: [controllerReference(owner)] },
      type: CLUSTER_SECRET_TYPE,
      data,
    });
    return;
  }
  if (!isForCluster(existing, owner, clusterName)) {
    throw new Stalled(
      'SecretInUse',
      `The Secret ${name} is not this cluster's, and is left alone: rename or delete it`,
    );
  }
  await edit(client, { kind: Secret, object: existing }, (secret) => {
    takeControl(secret, owner, clusterName);
    Object.assign((secret.data ??= {}), data);
  });
}

export function takeControl({ metadata }: KubeObject, owner: KubeObject, clusterName: string): void {
  (metadata.labels ??= {})[CLUSTER_NAME_LABEL] = clusterName;
  if (metadata.ownerReferences?.some(({ uid, controller }) => controller && uid === owner.metadata.uid)) return;
  const others =
    metadata.ownerReferences?.filter(({ uid, controller }) => !controller && uid !== owner.metadata.uid) ?? [];
  metadata.ownerReferences = [...others, controllerReference(owner)];
}
