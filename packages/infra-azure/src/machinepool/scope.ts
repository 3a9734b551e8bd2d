import type { Run } from '@pentad/shared-runtime';
import { CLOUD_PROVIDER_TAG_PREFIX, OWNED } from '../api/names.ts';
import type { AzureMachinePool } from '../api/pool-resources.ts';
import type { Arm } from '../arm/arm.ts';
import { sameText } from '../arm/id.ts';
import { Layout, siteOf } from '../cluster/layout.ts';
import type { Engine } from '../engine/engine.ts';
import type { Ledger } from '../engine/ledger.ts';
import type { Pass } from '../engine/pass.ts';
import type { Owner } from '../engine/tags.ts';
import { ScaleSet } from '../resources/scale-set.ts';
import type { Site } from '../resources/site.ts';
import { clusterRefOf, type Host, type Services } from '../services.ts';
import { setNameOf } from './model.ts';

/** One pass over a pool's resources. */
export interface PoolScope {
  services: Services;
  run: Run<AzureMachinePool>;
  host: Host;
  arm: Arm;
  pass: Pass;
  ledger: Ledger;
  layout: Layout;
  site: Site;
  /** That of the scale set. */
  id: string;
}

const nameOf = ({ metadata, spec }: AzureMachinePool): string => setNameOf(metadata.name, spec);

export async function openPass(
  { services, run, host }: Pick<PoolScope, 'services' | 'run' | 'host'>,
  engine: Engine,
  work: (scope: PoolScope) => Promise<void>,
): Promise<void> {
  const { arm } = await services.access.grant(host);
  const owner = ownerFor({ services, run, host });
  const layout = new Layout(services.specOf(host), arm.subscription);
  await engine.pass(run, { arm, owner }, (pass, ledger) => {
    const site = siteOf(layout, owner, ledger);
    site.tags = { ...site.tags, ...run.object.spec.additionalTags, [CLOUD_PROVIDER_TAG_PREFIX + owner.cluster]: OWNED };
    return work({ services, run, host, arm, pass, ledger, layout, site, id: layout.id(ScaleSet, nameOf(run.object)) });
  });
}

/** Two Windows pools can come to one name. Without a mark, the scale set is the older one's. */
function ownerFor({ services, run: { object, ownership }, host }: Pick<PoolScope, 'services' | 'run' | 'host'>): Owner {
  const owner = services.ownerFor(host, ownership);
  const age = ({ metadata }: AzureMachinePool): string => `${metadata.creationTimestamp ?? ''} ${metadata.name}`;
  const hasRival = services.pools
    .scaleSetsOf(clusterRefOf(host))
    .some((other) => sameText(nameOf(other), nameOf(object)) && age(other) < age(object));
  return hasRival && !owner.adopting ? { ...owner, acceptsUnmarked: false, acceptsLegacyTags: false } : owner;
}
