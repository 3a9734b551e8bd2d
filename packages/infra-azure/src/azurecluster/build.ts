import { READY, requireUnprotected, stringMap, Waiting, type Run } from '@pentad/shared-runtime';
import { validEndpoint } from '@pentad/shared-runtime/cluster-api';
import { hostsNodes } from '../api/cluster-defaults.ts';
import { showsOwnership } from '../api/cluster-validation.ts';
import { GROUP_TAGS_ANNOTATION, NETWORK_READY, SECURITY_RULES_ANNOTATION } from '../api/names.ts';
import type { AzureCluster } from '../api/resources.ts';
import { sameText } from '../arm/id.ts';
import { readJson, writeJson } from '../engine/annotations.ts';
import type { Ledger } from '../engine/ledger.ts';
import { leftovers } from '../engine/leftovers.ts';
import type { Pass } from '../engine/pass.ts';
import { listed, markProvisioned, requireDone, showSteps } from '../engine/report.ts';
import { describe, type Wanted } from '../engine/resource.ts';
import { Group } from '../resources/group.ts';
import { NatGateway } from '../resources/nat-gateway.ts';
import { rangesOf, Subnet } from '../resources/subnet.ts';
import { VirtualNetwork } from '../resources/virtual-network.ts';
import { apiHost } from './derived.ts';
import { CLUSTER_TYPES, clusterPlan, type Blueprint } from './plan.ts';

export interface Building {
  run: Run<AzureCluster>;
  pass: Pass;
  ledger: Ledger;
  blueprint: Blueprint;
}

/** Takes the cluster's resources as far as they can go. Throws unless they are all there, and gives any notes. */
export async function buildCluster(building: Building): Promise<string[]> {
  const { run, pass, blueprint } = building;
  const plan = clusterPlan(blueprint);
  const wanted = blueprint.site.tags;
  const applied = readJson(run.object, GROUP_TAGS_ANNOTATION, stringMap()) ?? wanted;
  writeJson(run.object, GROUP_TAGS_ANNOTATION, applied);

  const progress = await pass.build(plan, { wanted, applied });
  showSteps(run, progress, 'build');
  requireDone(run, progress, 'build');

  writeJson(run.object, GROUP_TAGS_ANNOTATION, wanted);
  recordRules(building);
  const notes = [...pass.notes, ...(await recordNetwork(building))];
  publishEndpoint(building);
  await prune(building, plan);
  pass.live.dropAll();
  return notes;
}

/** The Go provider's record of its own rules, kept up for those who go back to it. */
function recordRules({ run, blueprint }: Building): void {
  if (blueprint.unmanaged) return;
  const record: Record<string, Record<string, string>> = {};
  for (const { securityGroup: { name, securityRules = [] } = {} } of blueprint.layout.spec.networkSpec.subnets) {
    const rules = securityRules.map((rule) => [rule.name, rule.description] as const);
    if (name && rules.length > 0) record[name] = { ...record[name], ...Object.fromEntries(rules) };
  }
  writeJson(run.object, SECURITY_RULES_ANNOTATION, record);
}

/** Writes what Azure says of the network into the spec. Gives a note for each range that is the spec's alone. */
async function recordNetwork({ run, pass, blueprint: { layout, site } }: Building): Promise<string[]> {
  const notes: string[] = [];
  const overruled: string[] = [];
  const { vnet, subnets } = layout.spec.networkSpec;
  const rangesAreFixed = showsOwnership(vnet.tags, site.owner.cluster);
  const [liveVnet, liveSubnets] = await Promise.all([
    pass.live.read(VirtualNetwork, layout.vnet),
    Promise.all(subnets.map(({ name }) => pass.live.read(Subnet, layout.subnet(name)))),
  ]);
  for (const [index, subnet] of subnets.entries()) {
    const live = liveSubnets[index];
    if (live && !sameRanges(subnet.cidrBlocks, rangesOf(live))) {
      const fact = `The subnet ${subnet.name} has the ranges ${rangesOf(live).join(', ')}`;
      if (rangesAreFixed && subnet.id) notes.push(`${fact}, and keeps them: change them in Azure`);
      else subnet.cidrBlocks = rangesOf(live);
      if (!rangesAreFixed && subnet.id) overruled.push(fact);
    }
    if (!sameText(subnet.id, layout.subnet(subnet.name))) subnet.id = layout.subnet(subnet.name);
    if (!subnet.natGateway?.name || !hostsNodes(subnet)) continue;
    const gateway = layout.id(NatGateway, subnet.natGateway.name);
    if (pass.live.last(gateway)) subnet.natGateway.id ||= gateway;
  }
  const ranges = liveVnet?.addressSpace?.addressPrefixes ?? vnet.cidrBlocks;
  if (vnet.id && !sameRanges(vnet.cidrBlocks, ranges))
    overruled.push(`The network has the ranges ${ranges?.join(', ') ?? ''}`);
  if (overruled.length > 0) {
    run.event({
      type: 'Warning',
      reason: 'RangesNotApplied',
      message: `${listed(overruled, '. ')}. The spec was set to that`,
    });
  }
  if (!sameText(vnet.id, layout.vnet)) vnet.id = layout.vnet;
  vnet.tags = Object.keys(liveVnet?.tags ?? {}).length > 0 ? liveVnet?.tags : undefined;
  vnet.cidrBlocks = ranges;
  return notes;
}

function sameRanges(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return sameText(String(a.toSorted()), String(b.toSorted()));
}

function publishEndpoint({ run, blueprint: { layout, site, apiPort } }: Building): void {
  const { spec } = layout;
  if (spec.controlPlaneEnabled) {
    const endpoint = (spec.controlPlaneEndpoint ??= {});
    endpoint.host ||= apiHost(layout, site.owner.cluster);
    endpoint.port ||= apiPort;
  }
  if (!validEndpoint(spec.controlPlaneEndpoint)) {
    const message = 'Waiting for the control plane provider to set spec.controlPlaneEndpoint';
    throw new Waiting('ExternallyManagedControlPlane', message, { conditions: [READY, NETWORK_READY] });
  }
  markProvisioned(run.object);
  run.conditions.setTrue(NETWORK_READY);
}

/** Deletes what was made for an earlier spec. A group or a network holds too much to go before the cluster does. */
async function prune({ run, pass, ledger }: Building, plan: readonly Wanted[]): Promise<void> {
  const dropped = leftovers(plan, ledger, CLUSTER_TYPES).filter(
    ({ type }) => type !== Group && type !== VirtualNetwork,
  );
  if (dropped.length > 0) requireUnprotected(run.object, `delete the ${listed(dropped.map(describe))}`);
  const progress = await pass.remove(dropped);
  requireDone(run, progress, 'remove');
  ledger.remove(dropped.map(({ id }) => id));
}
