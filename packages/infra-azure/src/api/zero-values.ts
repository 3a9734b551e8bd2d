import { isJsonObject, isList } from '@pentad/shared-runtime/data';
import * as z from 'zod';

/**
 * Gives each required field that is missing its zero value, in place. The Go provider's webhook does so by writing its
 * struct back, and ClusterClasses rely on that for the fields that they patch in.
 */
export function fillZeroValues(value: unknown, schema: unknown): void {
  if (schema instanceof z.ZodOptional) fillZeroValues(value, schema.unwrap());
  if (schema instanceof z.ZodArray && isList(value)) for (const item of value) fillZeroValues(item, schema.element);
  if (!(schema instanceof z.ZodObject) || !isJsonObject(value)) return;
  for (const [name, field] of Object.entries<unknown>(schema.shape)) {
    const zero =
      field instanceof z.ZodString
        ? ''
        : field instanceof z.ZodNumber
          ? 0
          : field instanceof z.ZodObject
            ? {}
            : undefined;
    if (zero !== undefined) value[name] ??= zero;
    fillZeroValues(value[name], field);
  }
}
