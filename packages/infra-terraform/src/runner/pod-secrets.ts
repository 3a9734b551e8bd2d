// The secrets that reach a module through its Pod, and not through the runner.
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { beside, Secret } from '@pentad/shared-runtime';
import { tryParseJson } from '@pentad/shared-runtime/data';
import type { RunnerHost } from './host.ts';
import type { InputContext } from './value-source.ts';

type PodContext = InputContext & { host: RunnerHost };

/** The kubelet has put these Secrets into the environment, where they look like any other value. */
export async function learnSecretEnvironment({ object, secrets, host }: PodContext): Promise<void> {
  const { env = [], envFrom = [] } = object.spec.runnerPodTemplate?.spec ?? {};
  secrets.add(object.spec.cloud?.token);
  for (const { name, valueFrom } of env)
    if (valueFrom?.secretKeyRef) secrets.add(host.env[name], `${valueFrom.secretKeyRef.key} ${name}`);
  for (const { secretRef, prefix = '' } of envFrom) {
    if (!secretRef?.name) continue;
    const secret = await host.client.find(Secret, beside(object, secretRef.name));
    for (const key of Object.keys(secret?.data ?? {})) secrets.add(host.env[prefix + key], key);
  }
}

/** From the disk, since the runner's account need not have the right to read them. */
export async function learnMountedSecrets({ object, secrets, host }: PodContext): Promise<void> {
  if (host.hostname === undefined) return;
  const { volumes = [], volumeMounts = [] } = object.spec.runnerPodTemplate?.spec ?? {};
  const holders = volumes.filter(({ secret, projected }) => secret ?? projected?.sources?.some((each) => each.secret));
  for (const { mountPath } of volumeMounts.filter((mount) => holders.some(({ name }) => name === mount.name))) {
    // With a subPath, the mount is a single file.
    for (const name of await readdir(mountPath, { recursive: true }).catch(() => [''])) {
      const file = path.join(mountPath, name);
      const text = await readFile(file, 'utf8').catch(() => '');
      secrets.add([text, tryParseJson(text)], path.basename(file));
    }
  }
}
