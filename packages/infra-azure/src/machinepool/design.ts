import { Stalled, type Run } from '@pentad/shared-runtime';
import type { MachinePool } from '@pentad/shared-runtime/cluster-api';
import { subnetsFor } from '../api/cluster-defaults.ts';
import { defaultMachine, defaultRole, drawRandomDefaults } from '../api/machine-defaults.ts';
import type { AzureMachinePool } from '../api/pool-resources.ts';
import { asMachine, fromMachine, instanceSpecOf } from '../api/pool-rules.ts';
import type { Region } from '../arm/skus.ts';
import type { Layout } from '../cluster/layout.ts';
import type { SetModel } from '../resources/scale-set.ts';
import { closure, misfit } from '../vm/fit.ts';
import { defaultImage, imageOf, type Image } from '../vm/image.ts';
import { imageSourceOf, type Applied } from './edits.ts';
import { imageKey } from './instances.ts';
import type { Design } from './model.ts';

/** Fills into the spec what depends on the cluster, or is drawn at random. */
export async function completeSpec(pool: AzureMachinePool, layout: Layout): Promise<void> {
  const spec = asMachine(pool.spec);
  const { resourceGroup: group, networkSpec } = layout.spec;
  defaultMachine(spec);
  const machine = { ...pool, spec };
  defaultRole(machine, { subscription: layout.subscription, group, networkGroup: networkSpec.vnet.resourceGroup });
  await drawRandomDefaults(spec);
  const [primary] = spec.networkInterfaces ?? [];
  const [only, ...others] = subnetsFor(networkSpec.subnets, 'node');
  if (primary && others.length === 0) primary.subnetName ||= only?.name;
  fromMachine(pool.spec, spec);
  if (!primary?.subnetName) {
    throw new Stalled(
      'SubnetUnknown',
      'The cluster has no single subnet for nodes: name one in template.networkInterfaces',
    );
  }
}

export interface Facts extends Pick<Design, 'id' | 'layout' | 'site'> {
  machinePool: MachinePool;
  region: Region;
  live: SetModel | undefined;
  applied: Applied | undefined;
}

/** Throws if the spec cannot be built. None of that is final, since the spec can be corrected. */
export function designOf({ object: pool }: Run<AzureMachinePool>, facts: Facts): Design {
  const { id, layout, site, machinePool, region } = facts;
  const spec = instanceSpecOf(pool.spec);
  const { location } = pool.spec;
  const zones = (machinePool.spec.failureDomains ?? []).toSorted();
  const size = region.sizes.get(spec.vmSize.toLowerCase());
  if (!size)
    throw new Stalled('SizeNotAvailable', `There is no VM size ${spec.vmSize} in ${location}: correct template.vmSize`);
  // A restriction that came later must not keep a running pool from shrinking.
  const isInUse = (zone?: string): boolean =>
    facts.live?.sku?.name?.toLowerCase() === size.name.toLowerCase() &&
    (!zone || facts.live.zones?.includes(zone) === true);
  for (const zone of (zones.length > 0 ? zones : [undefined]).filter((each) => !isInUse(each))) {
    const lack = closure(size, location, zone) ?? misfit(spec, size, zone);
    if (lack)
      throw new Stalled('SizeNotAvailable', `The size ${size.name} ${lack}: use another size or failure domain`);
  }
  const minor = Number(/^v?1\.(\d+)/.exec(machinePool.spec.template.spec.version ?? '')?.[1]);
  if (pool.spec.orchestrationMode === 'Flexible' && minor < 26) {
    throw new Stalled('InvalidSpec', 'A Flexible scale set needs Kubernetes 1.26 or later');
  }
  return { id, pool: pool.spec, spec, layout, site, size, zones, image: chooseImage(pool, facts) };
}

/** A default image that the scale set already runs for this version stays, even if ours is another. */
function chooseImage(pool: AzureMachinePool, { machinePool, live, applied }: Facts): Image {
  const { template } = pool.spec;
  const { version = '' } = machinePool.spec.template.spec;
  const running = live?.virtualMachineProfile?.storageProfile?.imageReference;
  const wasDefault = !template.image && (applied?.hashes.image ?? 'default') === imageSourceOf(undefined);
  const [bare, key] = [version.replace(/^v/, ''), imageKey(running)];
  const isForVersion = key.endsWith(`/versions/${bare}`) || key.includes(`:${bare.replace('.', '')}.`);
  const wanted = template.image ?? defaultImage({ metadata: pool.metadata, spec: template }, version);
  const image = imageOf(wanted);
  if (running && wasDefault && isForVersion && key !== imageKey(image.imageReference))
    return { imageReference: running };
  (pool.status ??= {}).image = wanted;
  return image;
}
