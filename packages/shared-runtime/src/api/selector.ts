export interface LabelRequirement {
  key: string;
  /** `In`, `NotIn`, `Exists` or `DoesNotExist`. */
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: LabelRequirement[];
}

export function hasLabel(key: string): LabelSelector {
  return { matchExpressions: [{ key, operator: 'Exists' }] };
}

function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): LabelRequirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...equalities, ...matchExpressions];
}

function unknownOperator(operator: string): never {
  throw new Error(`label selector operator "${operator}" is none of In, NotIn, Exists and DoesNotExist`);
}

/** An empty selector matches everything. */
export function matchesSelector(selector: LabelSelector, labels: Record<string, string> = {}): boolean {
  return requirementsOf(selector).every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const listed = value !== undefined && values.includes(value);
    if (operator === 'In') return listed;
    if (operator === 'NotIn') return !listed;
    if (operator === 'Exists') return value !== undefined;
    return operator === 'DoesNotExist' ? value === undefined : unknownOperator(operator);
  });
}

export function formatSelector(selector: LabelSelector): string {
  return requirementsOf(selector)
    .map(({ key, operator, values = [] }) => {
      if (operator === 'In') return values.length === 1 ? `${key}=${values.join()}` : `${key} in (${values.join()})`;
      if (operator === 'NotIn') return `${key} notin (${values.join()})`;
      if (operator === 'Exists') return key;
      return operator === 'DoesNotExist' ? `!${key}` : unknownOperator(operator);
    })
    .join();
}
