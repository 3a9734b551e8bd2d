import { truncate } from '../base/errors.ts';
import type { Condition, ConditionReport } from './condition.ts';

/** One place in an object's status where conditions are kept, and their shape there. */
export interface ConditionList {
  path: readonly string[];
  /** `undefined` keeps the condition out of this list. */
  render(report: ConditionReport, generation: number | undefined): Condition | undefined;
}

/** Gives a condition the wording that one list has for it, or drops it from that list. */
export type Translation = (report: ConditionReport) => ConditionReport | undefined;

export function standardConditions(
  path = 'status.conditions',
  translate: Translation = (report) => report,
): ConditionList {
  return {
    path: path.split('.'),
    render(original, observedGeneration) {
      const report = translate(original);
      if (!report) return undefined;
      const { type, status, reason, message = '' } = report;
      return { type, status, reason, message: truncate(message, 32_768), observedGeneration };
    },
  };
}

/** The shape of Cluster API's v1beta1 contract. */
export function legacyConditions(
  path = 'status.conditions',
  translate: Translation = (report) => report,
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
