import type { ImageSpec } from '../api/machine-spec.ts';

/** The reference images from before the community gallery: by Kubernetes version, the days of their Linux and Windows builds. */
const BUILDS: Partial<Record<string, [linux: number, windows?: number]>> = {
  '1.27.14': [20240517, 20240515],
  '1.27.15': [20240612],
  '1.27.16': [20240717],
  '1.28.1': [20230829, 20230830],
  '1.28.2': [20230918, 20230918],
  '1.28.3': [20231023, 20231023],
  '1.28.4': [20231130, 20231122],
  '1.28.5': [20240102, 20240102],
  '1.28.6': [20240201, 20240201],
  '1.28.7': [20240223, 20240223],
  '1.28.8': [20240327, 20240327],
  '1.28.9': [20240418, 20240418],
  '1.28.10': [20240517, 20240515],
  '1.28.11': [20240612, 20240612],
  '1.28.12': [20240717, 20240717],
  '1.29.1': [20240206, 20240201],
  '1.29.2': [20240223, 20240223],
  '1.29.3': [20240327, 20240327],
  '1.29.4': [20240418, 20240418],
  '1.29.5': [20240517, 20240515],
  '1.29.6': [20240612, 20240612],
  '1.29.7': [20240717, 20240717],
  '1.30.0': [20240506, 20240418],
  '1.30.1': [20240517, 20240515],
  '1.30.2': [20240612, 20240612],
  '1.30.3': [20240717, 20240717],
};

const LINUX = { offer: 'capi', sku: 'ubuntu-2204-gen1' };
const WINDOWS = { offer: 'capi-windows', sku: 'windows-2019-containerd-gen1' };

export function marketplaceImage(kubernetesVersion: string, windows: boolean): ImageSpec | undefined {
  const day = BUILDS[kubernetesVersion]?.[windows ? 1 : 0];
  if (!day) return undefined;
  const version = `${kubernetesVersion.replace('.', '')}.${day}`;
  return { marketplace: { publisher: 'cncf-upstream', ...(windows ? WINDOWS : LINUX), version } };
}
