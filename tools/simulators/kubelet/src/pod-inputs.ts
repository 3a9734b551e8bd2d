import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { V1Container, V1EnvVar, V1KeyToPath, V1Volume, V1VolumeProjection } from '@kubernetes/client-node';
import type { ClusterAdmin } from '@pentad/sandbox';
import { beside, ConfigMap, decodeSecretData, Secret, type Pod, type Wire } from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';

type Data = Record<string, string>;

interface Source {
  name?: string;
  optional?: boolean;
  items?: Wire<V1KeyToPath>[];
}

/** Replaces `$(NAME)` and `$$`, as the kubelet does in commands and values. */
export function expand(text: string, env: Data): string {
  return text.replace(/\$\$|\$\((\w+)\)/g, (reference, name?: string) => (name ? (env[name] ?? reference) : '$'));
}

/** Resolves what a Pod's spec refers to. */
export class PodInputs {
  readonly #cluster: ClusterAdmin;
  readonly #pod: Pod;
  readonly #volumes = new Map<string, string>();

  constructor(cluster: ClusterAdmin, pod: Pod) {
    this.#cluster = cluster;
    this.#pod = pod;
  }

  async environment({ env = [], envFrom = [] }: Wire<V1Container>): Promise<Data> {
    const values: Data = {};
    for (const { secretRef, configMapRef, prefix = '' } of envFrom) {
      const data = await this.#project({ secret: secretRef, configMap: configMapRef });
      for (const [key, value] of Object.entries(data)) values[prefix + key] = value;
    }
    for (const variable of env) {
      const value = variable.valueFrom ? await this.#valueOf(variable) : expand(variable.value ?? '', values);
      if (value !== undefined) values[variable.name] = value;
    }
    return values;
  }

  /** Makes the Pod's volumes under `folder`. */
  async makeVolumes(folder: string): Promise<void> {
    for (const volume of this.#pod.spec?.volumes ?? []) {
      const own = path.join(folder, volume.name);
      await mkdir(own, { recursive: true });
      for (const source of sourcesOf(volume)) {
        for (const [name, text] of Object.entries(await this.#project(source)))
          await writeFile(path.join(own, name), text);
      }
      this.#volumes.set(volume.name, own);
    }
  }

  volume(name: string): string {
    const folder = this.#volumes.get(name);
    if (folder === undefined) throw new Error(`the Pod has no volume ${name}`);
    return folder;
  }

  mounts({ volumeMounts = [] }: Wire<V1Container>): Data {
    return Object.fromEntries(
      volumeMounts.map(({ name, mountPath, subPath = '' }) => [mountPath, path.join(this.volume(name), subPath)]),
    );
  }

  /** Bound to the Pod, so that it is worthless once the Pod has gone. */
  async token(audience?: string): Promise<string> {
    const { metadata, spec } = this.#pod;
    const boundObjectRef = { apiVersion: 'v1', kind: 'Pod', name: metadata.name, uid: metadata.uid };
    const reply = await this.#cluster.client.request({
      method: 'POST',
      path: `/api/v1/namespaces/${metadata.namespace ?? ''}/serviceaccounts/${spec?.serviceAccountName ?? ''}/token`,
      resource: 'serviceaccounts/token',
      body: { spec: { boundObjectRef, audiences: audience ? [audience] : [], expirationSeconds: 7 * 86_400 } },
    });
    return String(valueAt(reply, ['status', 'token']));
  }

  async #valueOf({ name, valueFrom = {} }: Wire<V1EnvVar>): Promise<string | undefined> {
    const { fieldRef, secretKeyRef, configMapKeyRef } = valueFrom;
    if (fieldRef) return this.#field(fieldRef.fieldPath);
    const reference = secretKeyRef ?? configMapKeyRef;
    if (!reference) throw new Error(`the source of the variable ${name} is not supported`);
    return (await this.#project({ secret: secretKeyRef, configMap: configMapKeyRef }))[reference.key];
  }

  async #project({ secret, configMap, downwardAPI, serviceAccountToken }: Wire<V1VolumeProjection>): Promise<Data> {
    if (secret) return this.#read(Secret, secret);
    // The controller manager may not have published it in a new namespace yet.
    if (configMap?.name === 'kube-root-ca.crt') return { 'ca.crt': this.#cluster.access.tls.ca };
    if (configMap) return this.#read(ConfigMap, configMap);
    if (serviceAccountToken) return { [serviceAccountToken.path]: await this.token(serviceAccountToken.audience) };
    return Object.fromEntries(
      (downwardAPI?.items ?? []).map((item) => [item.path, this.#field(item.fieldRef?.fieldPath ?? '')]),
    );
  }

  async #read(kind: typeof Secret | typeof ConfigMap, { name = '', optional, items }: Source): Promise<Data> {
    const object = await this.#cluster.client.find<Secret | ConfigMap>(kind, beside(this.#pod, name));
    if (!object && !optional) throw new Error(`${kind.kind.toLowerCase()} "${name}" not found`);
    const data = object && kind === Secret ? decodeSecretData(object) : (object?.data ?? {});
    return items ? Object.fromEntries(items.map((item) => [item.path, data[item.key] ?? ''])) : data;
  }

  #field(fieldPath: string): string {
    const [, fields = fieldPath, key] = /^(.*)\['(.*)'\]$/.exec(fieldPath) ?? [];
    const value = valueAt(this.#pod, [...fields.split('.'), ...(key === undefined ? [] : [key])]);
    return typeof value === 'string' ? value : '';
  }
}

function sourcesOf({
  name,
  emptyDir,
  projected,
  secret,
  configMap,
  downwardAPI,
}: Wire<V1Volume>): Wire<V1VolumeProjection>[] {
  if (emptyDir) return [];
  if (projected) return projected.sources ?? [];
  if (!(secret ?? configMap ?? downwardAPI)) throw new Error(`the type of the volume ${name} is not supported`);
  return [{ secret: secret && { ...secret, name: secret.secretName }, configMap, downwardAPI }];
}
