import type { SecurityRule } from '@azure/arm-network';
import { subnetsFor, type FullClusterSpec } from '../api/cluster-defaults.ts';
import { RULE_ANNOTATION_PREFIX } from '../api/names.ts';
import type { SecurityRuleSpec } from '../api/network-spec.ts';
import { isSame } from '../api/problems.ts';
import { oneOf, sameText } from '../arm/id.ts';
import { ruleOf } from '../resources/security-group.ts';

const DEFAULTS = [
  { name: 'allow_ssh', description: 'Allow SSH', priority: 2200 },
  { name: 'allow_apiserver', description: 'Allow K8s API Server', priority: 2201 },
];
export const RULE_ANNOTATIONS = DEFAULTS.map(({ name }) => RULE_ANNOTATION_PREFIX + name);

const LAST_PRIORITY = 4096;
const ANYWHERE = /^(\*|any|internet|0\.0\.0\.0\/0)$/i;

export interface RuleFacts {
  apiPort: number;
  /** The rules that the control plane's security group has in Azure. */
  live: readonly SecurityRule[];
  /** The names of the spec's rules when it was last applied. */
  applied: readonly string[];
  annotations: Readonly<Partial<Record<string, string>>>;
  /** A controller built the cluster that did not record which rules it added to the spec. */
  inherited: boolean;
  /** Its own network has been built. */
  built: boolean;
}

export interface DefaultRules {
  /** All rules of the control plane's subnet. */
  rules: SecurityRuleSpec[];
  /** To set on the AzureCluster. */
  annotations: Record<string, string>;
  /** About rules that today's defaults would change, and that wait for a person. */
  notes: string[];
}

/** Opens SSH and the API server's port on the control plane, as far as nothing that the user wrote says otherwise. */
export function withDefaultRules(spec: FullClusterSpec, facts: RuleFacts): DefaultRules | undefined {
  const { subnets, disableSSH = false } = spec.networkSpec;
  const group = subnetsFor(subnets, 'control-plane')[0]?.securityGroup;
  if (!group || !spec.controlPlaneEnabled) return undefined;
  const sharing = subnets.flatMap(({ securityGroup: each }) =>
    each !== group && sameText(each?.name, group.name) ? (each?.securityRules ?? []) : [],
  );
  const result: DefaultRules = { rules: [...(group.securityRules ?? [])], annotations: {}, notes: [] };
  for (const standard of DEFAULTS) {
    const isSsh = standard.name === 'allow_ssh';
    const written = [...result.rules, ...sharing];
    const known = oneOf([...written.map((rule) => rule.name), ...facts.applied]);
    const others = [...written.map(ruleOf), ...facts.live.filter(({ name }) => !known(name))].filter(
      ({ name }) => name !== standard.name,
    );
    const rule = { ...standard, ...openTo(isSsh ? 22 : facts.apiPort) };
    settle(result, { rule, others, disabled: isSsh && disableSSH }, facts);
  }
  return result;
}

function openTo(port: number): Omit<SecurityRuleSpec, 'name' | 'description'> {
  const anywhere = { source: '*', sourcePorts: '*', destination: '*', destinationPorts: String(port) };
  return { protocol: 'Tcp', direction: 'Inbound', action: 'Allow', ...anywhere };
}

interface Candidate {
  rule: SecurityRuleSpec & { priority: number };
  /** All other rules of the security group. */
  others: readonly SecurityRule[];
  disabled: boolean;
}

function settle(result: DefaultRules, { rule, others, disabled }: Candidate, facts: RuleFacts): void {
  const key = RULE_ANNOTATION_PREFIX + rule.name;
  const choice = facts.annotations[key];
  let stored = result.rules.find(({ name }) => name === rule.name);
  const isUndecided = facts.inherited && choice !== 'default';
  if (!stored) {
    if (result.rules.some(({ destinationPorts }) => destinationPorts === rule.destinationPorts)) return;
    // Applying a manifest again drops the rule from the spec, which is not a request for another one.
    const asBefore = isUndecided && !disabled && facts.applied.includes(rule.name);
    stored = place(rule, others, asBefore ? [] : deniesOf(rule, others));
    if (!stored || disabled) return;
    if (isUndecided && wasLeftOut(rule, facts)) {
      const fact = `The cluster was built without the rule ${rule.name}, which opens its port to any source`;
      if (choice !== 'keep') result.notes.push(`${fact}: annotate it with ${key}=default to add that, or =keep`);
      return;
    }
    result.rules.push(stored);
    if (!asBefore) result.annotations[key] = 'default';
  }
  const { priority = 0 } = stored;
  const isDefault =
    isSame(stored, { ...rule, priority }) && (choice === 'default' || (isUndecided && choice !== 'keep'));
  if (!isDefault) return;
  const outranked = deniesOf(rule, others).find((deny) => (deny.priority ?? 0) > priority);
  if (choice !== 'default') {
    // To close the API server later, on a guess that its rule is ours, could take the cluster down.
    if (!outranked && !disabled && rule.name === 'allow_ssh') result.annotations[key] = 'default';
    const fault = disabled
      ? 'keeps SSH open in spite of disableSSH'
      : outranked && `outranks your rule ${outranked.name ?? ''}`;
    const advice = `annotate the AzureCluster with ${key}=default to end that, or =keep`;
    if (fault) result.notes.push(`The rule ${rule.name}, which an earlier release added, ${fault}: ${advice}`);
  } else if (disabled || outranked || isTaken(priority, others)) {
    const moved = disabled ? undefined : place(rule, others, deniesOf(rule, others));
    result.rules = result.rules.flatMap((each) => (each === stored ? (moved ?? []) : each));
  }
}

/** Older releases of the Go provider add no default rule beside rules of the user's. */
function wasLeftOut({ name, destinationPorts }: SecurityRuleSpec, { built, applied, live }: RuleFacts): boolean {
  const isItsPredecessor = (rule: SecurityRule): boolean =>
    rule.name === name || (rule.destinationPortRange === destinationPorts && applied.includes(rule.name ?? ''));
  return (built || applied.length > 0) && !applied.includes(name) && !live.some(isItsPredecessor);
}

function isTaken(priority: number, others: readonly SecurityRule[]): boolean {
  return others.some((other) => other.priority === priority && sameText(other.direction, 'Inbound'));
}

/** The rule at the first free priority behind these. Nothing if they leave it nobody to allow. */
function place(
  rule: Candidate['rule'],
  others: readonly SecurityRule[],
  denies: readonly SecurityRule[],
): SecurityRuleSpec | undefined {
  const deniesAll = (deny: SecurityRule): boolean =>
    [deny.sourceAddressPrefix, deny.destinationAddressPrefix].every((prefix) => ANYWHERE.test(prefix ?? ''));
  if (denies.some(deniesAll)) return undefined;
  let priority = Math.max(rule.priority, ...denies.map((deny) => (deny.priority ?? 0) + 1));
  while (isTaken(priority, others)) priority++;
  return priority <= LAST_PRIORITY ? { ...rule, priority } : undefined;
}

/** The rules that deny someone the rule's port. */
function deniesOf({ destinationPorts }: SecurityRuleSpec, others: readonly SecurityRule[]): SecurityRule[] {
  const port = Number(destinationPorts);
  const covers = (range: string): boolean => {
    const [low = NaN, high = low] = range.split('-').map(Number);
    return range === '*' || (low <= port && port <= high);
  };
  return others.filter(
    ({ access, direction, protocol = '', destinationPortRange, destinationPortRanges = [] }) =>
      sameText(access, 'Deny') &&
      sameText(direction, 'Inbound') &&
      /^(tcp|\*)$/i.test(protocol) &&
      [...(destinationPortRange?.split(',') ?? []), ...destinationPortRanges].some(covers),
  );
}
