import { CustomResourceDefinition, Event, Lease, Namespace, SubjectAccessReview, TokenReview } from '../api/builtin.ts';
import { resourceName, type Kind } from '../api/kind.ts';
import { needsConversion, type Resource } from '../api/resource.ts';
import { IDENTIFYING_NAMESPACE } from '../safety/names.ts';

/** An RBAC rule. */
export interface Rule {
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
  verbs: string[];
}

/** What an informer and live reads need. */
export const READ: readonly string[] = ['get', 'list', 'watch'];

export function allow({ group, plural }: Kind, verbs: readonly string[], subresource?: string): Rule {
  return { apiGroups: [group], resources: [subresource ? `${plural}/${subresource}` : plural], verbs: [...verbs] };
}

/** What a controller needs on the kind that it reconciles, being the owner of other objects included. */
export function allowReconciling(kind: Kind): Rule[] {
  return [allow(kind, [...READ, 'patch']), allow(kind, ['patch'], 'status'), allow(kind, ['update'], 'finalizers')];
}

/** What the runtime itself uses: Events, who reads /metrics, which cluster this is, and the conversion check. */
export function runtimeRules(resources: readonly Resource[]): Rule[] {
  const resourceNames = resources.filter(needsConversion).map(resourceName);
  return [
    allow(Event, ['create', 'patch']),
    { ...allow(Namespace, ['get']), resourceNames: [IDENTIFYING_NAMESPACE] },
    allow(TokenReview, ['create']),
    allow(SubjectAccessReview, ['create']),
    ...(resourceNames.length > 0 ? [{ ...allow(CustomResourceDefinition, ['get']), resourceNames }] : []),
  ];
}

export const LEADER_ELECTION_RULES: readonly Rule[] = [allow(Lease, ['get', 'create', 'update'])];
