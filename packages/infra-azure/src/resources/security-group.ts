import type { NetworkSecurityGroup, SecurityRule } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/networkSecurityGroups';
import type { SecurityRuleSpec } from '../api/network-spec.ts';
import { oneOf } from '../arm/id.ts';
import { callsOf, type ResourceType, type Tags, type Wanted } from '../engine/resource.ts';
import { basics, type Place, type Site } from './site.ts';

const ruleId = (group: string, { name = '' }: { name?: string }): string => `${group}/securityRules/${name}`;

export const SecurityGroup: ResourceType<NetworkSecurityGroup> = {
  armType: 'Microsoft.Network/networkSecurityGroups',
  noun: 'security group',
  serviceName: 'securitygroups',
  condition: 'SecurityGroupsReady',
  tagged: true,
  parts: (id, { securityRules = [] }) => securityRules.map((rule) => ruleId(id, rule)),
  ...callsOf<'network', NetworkSecurityGroup>('network', { get, createOrUpdate, $delete }),
};

export interface SecurityGroupPlan extends Place {
  rules: readonly SecurityRuleSpec[];
  /** The names of the rules that the Go provider last applied. */
  inheritedRules: readonly string[];
  tags?: Tags;
}

export function securityGroup(site: Site, plan: SecurityGroupPlan): Wanted<NetworkSecurityGroup> {
  const { id, needs } = plan;
  const rules = plan.rules.map(ruleOf);
  const wasInherited = oneOf(plan.inheritedRules);
  const isOurs = (rule: SecurityRule): boolean => site.ledger.has(ruleId(id, rule)) || wasInherited(rule.name);
  const withRules = (live: NetworkSecurityGroup, ours: SecurityRule[]): NetworkSecurityGroup | undefined => {
    const { securityRules: old = [] } = live;
    const isWanted = oneOf(ours.map(({ name }) => name));
    const foreign = old.filter((rule) => !isOurs(rule) && !isWanted(rule.name));
    const gists = new Set(old.map(gist));
    const same = ours.every((rule) => gists.has(gist(rule)));
    if (same && foreign.length + ours.length === old.length) return undefined;
    return { ...live, securityRules: [...foreign, ...ours] };
  };
  return {
    type: SecurityGroup,
    id,
    needs,
    parts: rules.map((rule) => ruleId(id, rule)),
    inheritedParts: plan.inheritedRules.map((name) => ruleId(id, { name })),
    create() {
      const { location, tags } = basics(site, id);
      return { location, tags: { ...plan.tags, ...tags }, securityRules: rules };
    },
    differences: (live) =>
      withNamesakes(rules, live).flatMap(([rule, found]) =>
        found && gist(found) !== gist(rule) ? [{ id: ruleId(id, rule), wanted: gist(rule) }] : [],
      ),
    update: (live, standing) =>
      withRules(
        live,
        withNamesakes(rules, live).map(([rule, found]) => (standing.tolerates(ruleId(id, rule)) && found) || rule),
      ),
    release: (live) => withRules(live, []),
  };
}

/** Each rule, with the one of its name that the group has. */
function withNamesakes(rules: SecurityRule[], live: NetworkSecurityGroup): [SecurityRule, SecurityRule | undefined][] {
  const byName = new Map(live.securityRules?.map((rule) => [rule.name?.toLowerCase(), rule]));
  return rules.map((rule) => [rule, byName.get(rule.name?.toLowerCase())]);
}

export function ruleOf(spec: SecurityRuleSpec): SecurityRule {
  const { name, description, protocol, priority, sources } = spec;
  return {
    name,
    description,
    protocol,
    priority,
    access: spec.action ?? 'Allow',
    direction: spec.direction ?? 'Inbound',
    ...(sources?.length ? { sourceAddressPrefixes: sources } : { sourceAddressPrefix: spec.source || '*' }),
    sourcePortRange: spec.sourcePorts || '*',
    destinationAddressPrefix: spec.destination || '*',
    destinationPortRange: spec.destinationPorts || '*',
  };
}

/** Every field of a rule, without the differences that Azure makes by itself. */
function gist(rule: SecurityRule): string {
  const either = (one: string | undefined, many: string[] = []): string[] => (one ? [one] : many.toSorted());
  const fields = [
    [rule.name, rule.protocol, rule.priority, rule.access, rule.direction],
    either(rule.sourceAddressPrefix, rule.sourceAddressPrefixes),
    either(rule.sourcePortRange, rule.sourcePortRanges),
    either(rule.destinationAddressPrefix, rule.destinationAddressPrefixes),
    either(rule.destinationPortRange, rule.destinationPortRanges),
  ];
  return JSON.stringify(fields).toLowerCase() + (rule.description ?? '');
}
