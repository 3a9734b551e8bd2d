import { cloneJson } from '@pentad/shared-runtime/data';
import type { ImageEntry } from '../api/clusterctl-config.ts';
import { DaemonSet, Deployment } from './kinds.ts';
import { describeManifest, isKind, podSpecOf, type Manifest } from './manifest.ts';

const REFERENCE = /^(?:([^\s@]+)\/)?([a-z0-9][\w.-]*)(?::(\w[\w.-]*))?(@\w+:[0-9a-f]+)?$/;

/** Rewrites the images of Deployments and DaemonSets by the entries that concern this provider. */
export function overrideImages(
  objects: readonly Manifest[],
  label: string,
  entries: readonly ImageEntry[],
): Manifest[] {
  if (!entries.some(({ name }) => name === 'all' || name.split('/')[0] === label)) return [...objects];
  return objects.map((object) => {
    if (!isKind(object, Deployment, DaemonSet)) return object;
    const copy = cloneJson(object);
    const pod = podSpecOf(copy);
    for (const container of [...pod.containers, ...(pod.initContainers ?? [])]) {
      const image = rewriteImage(container.image ?? '', label, entries);
      if (image === undefined) {
        throw new Error(`container ${container.name} of ${describeManifest(object)} has no valid image reference`);
      }
      container.image = image;
    }
    return copy;
  });
}

function rewriteImage(image: string, label: string, entries: readonly ImageEntry[]): string | undefined {
  const [, ownRepository, name, ownTag, digest = ''] = REFERENCE.exec(image) ?? [];
  if (name === undefined) return undefined;
  const applying = [`${label}/${name}`, label, 'all'].flatMap((key) => entries.filter((entry) => entry.name === key));
  const repository = applying.find((entry) => entry.repository)?.repository?.replace(/\/$/, '') ?? ownRepository;
  const tag = applying.find((entry) => entry.tag)?.tag ?? ownTag;
  return `${repository ? `${repository}/` : ''}${name}${tag ? `:${tag}` : ''}${digest}`;
}
