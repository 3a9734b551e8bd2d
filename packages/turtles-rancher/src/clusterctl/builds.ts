import type { ConfigMap } from '@pentad/shared-runtime';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { ClusterctlConfig, ProviderEntry } from '../api/clusterctl-config.ts';
import { BUILD_ANNOTATION } from '../api/names.ts';
import { CORE_NAME } from '../api/provider-types.ts';

export const PUBLISHED_KEY = 'clusterctl.yaml';

/** Turtles comes in two builds, each with its own table of pins and images. */
export const BUILDS = ['community', 'prime'] as const;
export type Build = (typeof BUILDS)[number];

/** Room for about 1,000 providers. */
const MAX_PUBLISHED_TOKENS = 25_000;
const CORE_VERSION = 'v1.13.3';
const FILES = {
  CoreProvider: 'core',
  BootstrapProvider: 'bootstrap',
  ControlPlaneProvider: 'control-plane',
  InfrastructureProvider: 'infrastructure',
  AddonProvider: 'addon',
};

type Pin = [type: keyof typeof FILES, name: string, repository: string, version: string];

const PRIME_PINS: Pin[] = [
  ['CoreProvider', CORE_NAME, 'cluster-api', CORE_VERSION],
  ['BootstrapProvider', 'kubeadm', 'cluster-api', CORE_VERSION],
  ['ControlPlaneProvider', 'kubeadm', 'cluster-api', CORE_VERSION],
  ['BootstrapProvider', 'rke2', 'cluster-api-provider-rke2', 'v0.25.0'],
  ['ControlPlaneProvider', 'rke2', 'cluster-api-provider-rke2', 'v0.25.0'],
  ['InfrastructureProvider', 'aws', 'cluster-api-provider-aws', 'v2.11.1'],
  ['InfrastructureProvider', 'azure', 'cluster-api-provider-azure', 'v1.23.2'],
  ['InfrastructureProvider', 'gcp', 'cluster-api-provider-gcp', 'v1.11.2'],
  ['InfrastructureProvider', 'vsphere', 'cluster-api-provider-vsphere', 'v1.16.1'],
  ['AddonProvider', 'rancher-fleet', 'cluster-api-addon-provider-fleet', 'v0.15.0'],
];

const UPSTREAM = `https://github.com/kubernetes-sigs/cluster-api/releases/${CORE_VERSION}`;

export const BUILT_IN: Record<Build, { providers: ProviderEntry[]; images: { name: string; repository: string }[] }> = {
  community: {
    providers: [{ name: CORE_NAME, type: 'CoreProvider', url: `${UPSTREAM}/core-components.yaml` }],
    images: [{ name: CORE_NAME, repository: 'rancher' }],
  },
  prime: {
    providers: [
      ...PRIME_PINS.map(([type, name, repository, version]) => {
        const url = `https://github.com/rancher/${repository}/releases/${version}/${FILES[type]}-components.yaml`;
        return { name, type, url };
      }),
      { name: 'docker', type: 'InfrastructureProvider', url: `${UPSTREAM}/infrastructure-components-development.yaml` },
    ],
    images: PRIME_PINS.map(([type, name]) => ({
      name: type === 'CoreProvider' ? name : `${FILES[type]}-${name}`,
      repository: 'registry.rancher.com/rancher',
    })),
  },
};

const publishedSchema = z.object({
  providers: z.array(z.object({ name: z.string() })).nullish(),
  images: z.record(z.string(), z.unknown()).nullish(),
});

/** Turtles publishes its table merged with the user's. An entry beyond both core's and the user's is Prime's. */
export function buildOf(published: ConfigMap | undefined, overrides: ClusterctlConfig['spec']): Build {
  const noted = BUILDS.find((build) => build === published?.metadata.annotations?.[BUILD_ANNOTATION]);
  if (noted) return noted;
  const text = published?.data?.[PUBLISHED_KEY] ?? '';
  const [document] = parseYamlDocuments(text, `the ConfigMap's ${PUBLISHED_KEY}`, { maxTokens: MAX_PUBLISHED_TOKENS });
  const { providers, images } = publishedSchema.safeParse(document).data ?? {};
  const names = (entries: readonly { name: string }[]): string[] => entries.map(({ name }) => name);
  const found = new Set([...names(providers ?? []), ...Object.keys(images ?? {})]);
  const explained = new Set([CORE_NAME, ...names([...(overrides?.providers ?? []), ...(overrides?.images ?? [])])]);
  const prime = names([...BUILT_IN.prime.providers, ...BUILT_IN.prime.images]);
  return prime.some((name) => found.has(name) && !explained.has(name)) ? 'prime' : 'community';
}
