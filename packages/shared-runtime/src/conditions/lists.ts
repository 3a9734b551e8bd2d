import { truncate } from '../base/errors.ts';
import type { Condition, ConditionReport } from './condition.ts';

/** One place in an object's status where conditions are kept, and their shape there. */
export interface ConditionList {
  path: readonly string[];
  /** `undefined` keeps the condition out of this list. */
  render(report: ConditionReport, generation: number | undefined): Condition | undefined;
}

export function standardConditions(path = 'status.conditions'): ConditionList {
  return {
    path: path.split('.'),
    render: ({ type, status, reason, message = '' }, observedGeneration) => ({
      type,
      status,
      reason,
      message: truncate(message, 32_768),
      observedGeneration,
    }),
  };
}

/** The shape of Cluster API's v1beta1 contract. `translate` can give a condition its old wording, or drop it. */
export function legacyConditions(
  path = 'status.conditions',
  translate: (report: ConditionReport) => ConditionReport | undefined = (report) => report,
): ConditionList {
  return {
    path: path.split('.'),
    render(original) {
      const report = translate(original);
      if (!report) return undefined;
      const { type, status, reason, message, severity = 'Info' } = report;
      if (status === 'True') return { type, status };
      return {
        type,
        status,
        severity: status === 'False' ? severity : undefined,
        reason: truncate(reason, 256),
        message: message ? truncate(message, 10_240) : undefined,
      };
    },
  };
}
