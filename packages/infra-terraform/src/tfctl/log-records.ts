import { tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';

const text = z.coerce.string().optional();
const recordSchema = z.object({
  ...{ ts: text, time: text, msg: text, error: text, controllerKind: text, name: text, namespace: text },
  level: z.string(),
});

/** One line of either controller's log as people read it, unless it fails the filter. */
export function formatRecord(
  line: string,
  filter: { level?: string; name?: string; namespace?: string },
): string | undefined {
  const record = recordSchema.safeParse(tryParseJson(line)).data;
  if (!record) return undefined;
  const passes = (['level', 'name', 'namespace'] as const).every((key) => (filter[key] ?? record[key]) === record[key]);
  const {
    time = '',
    ts = time,
    level,
    controllerKind = 'Terraform',
    name,
    namespace = '',
    msg = '',
    error = '',
  } = record;
  const subject = name === undefined ? '' : ` ${controllerKind}/${name}.${namespace}`;
  return passes ? `${ts} ${level}${subject} - ${msg} ${error}`.trimEnd() : undefined;
}
