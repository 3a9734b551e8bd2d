import type { V1Container } from '@kubernetes/client-node';
import { cloneJson, setValueAt, sortedEntries } from '@pentad/shared-runtime/data';
import type { ProviderSpec } from '../api/capi-provider.ts';
import type { ContainerOverride, DeploymentOverride } from '../api/overrides.ts';
import { Deployment } from './kinds.ts';
import { configureManager, setArgument } from './manager-args.ts';
import { describeManifest, isKind, podSpecOf, type Manifest } from './manifest.ts';

type Overrides = Pick<ProviderSpec, 'deployment' | 'manager' | 'additionalDeployments'>;

/** Whether the Deployment of this name, one of `count`, takes `deployment` and `manager`. */
export function isMainDeployment(name: string, count: number): boolean {
  return count === 1 || /^ca.*-controller-manager$/.test(name);
}

/** Applies `deployment` and `manager` to the provider's own Deployment, and `additionalDeployments` to the others. */
export function customizeDeployments(objects: readonly Manifest[], spec: Overrides): Manifest[] {
  const deployments = objects.filter((object) => isKind(object, Deployment));
  return objects.map((object) => {
    if (!deployments.includes(object)) return object;
    const { name } = object.metadata;
    const isMain = isMainDeployment(name, deployments.length);
    const { deployment, manager } = (isMain ? spec : spec.additionalDeployments?.[name]) ?? {};
    const copy = cloneJson(object);
    try {
      if (deployment) overrideDeployment(copy, cloneJson(deployment));
      const { containers } = podSpecOf(copy);
      if (manager) configureManager(containers.find((each) => each.name === 'manager') ?? containers[0], manager);
    } catch (cause) {
      throw new Error(describeManifest(object), { cause });
    }
    return copy;
  });
}

function overrideDeployment(deployment: Manifest, override: DeploymentOverride): void {
  const { replicas, containers = [], serviceAccountName, ...placement } = override;
  const pod = podSpecOf(deployment);
  if (replicas !== undefined) setValueAt(deployment, ['spec', 'replicas'], replicas);
  if (serviceAccountName) pod.serviceAccountName = serviceAccountName;
  Object.assign(pod, placement);
  for (const change of containers) {
    const container = pod.containers.find(({ name }) => name === change.name);
    if (!container) {
      throw new Error(
        `it has no container "${change.name}", only ${pod.containers.map(({ name }) => name).join(', ')}`,
      );
    }
    overrideContainer(container, change);
  }
}

function overrideContainer(container: V1Container, change: ContainerOverride): void {
  if (change.imageUrl) container.image = change.imageUrl;
  if (change.command) container.command = change.command;
  if (change.resources) container.resources = change.resources;
  for (const [key, value] of sortedEntries(change.args)) setArgument(container, key, value);
  for (const variable of change.env ?? []) {
    container.env = [...(container.env ?? []).filter(({ name }) => name !== variable.name), variable];
  }
}
