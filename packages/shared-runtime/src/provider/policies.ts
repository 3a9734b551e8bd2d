import type { Kind } from '../api/kind.ts';
import type { JsonObject } from '../base/json.ts';

interface NamedExpression {
  name: string;
  /** CEL, which can read `object`, `oldObject`, `request`, `variables` and `authorizer`. */
  expression: string;
}

/**
 * A check that the API server makes itself on each create and update, with no webhook. With `authorizer`, it makes
 * sure that whoever writes an object may do what the controller will do for it.
 */
export interface AdmissionPolicy {
  /** Follows the provider's prefix in the policy's name. */
  name: string;
  /** Matched in every version. */
  kinds: readonly Kind[];
  /** Matched too. Those of a built-in kind can write its labels and annotations. */
  subresources?: readonly string[];
  /** All must hold, or the request is let through. Compare with `oldObject` here, so that stored objects keep working. */
  matchConditions?: NamedExpression[];
  variables?: NamedExpression[];
  /** `messageExpression` is CEL too. */
  validations: { expression: string; message?: string; messageExpression?: string }[];
}

/** The `spec` of the policy's ValidatingAdmissionPolicy. */
export function policySpec(policy: AdmissionPolicy): JsonObject {
  const { kinds, subresources = [], matchConditions, variables, validations } = policy;
  const resourceRules = kinds.map(({ group, plural }) => ({
    apiGroups: [group],
    apiVersions: ['*'],
    resources: [plural, ...subresources.map((name) => `${plural}/${name}`)],
    operations: ['CREATE', 'UPDATE'],
  }));
  return {
    failurePolicy: 'Fail',
    matchConstraints: { resourceRules },
    matchConditions,
    variables,
    validations: validations.map((validation) => ({ ...validation, reason: 'Forbidden' })),
  };
}
