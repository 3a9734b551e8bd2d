import { annotate, Stalled, type KubeObject } from '@pentad/shared-runtime';
import { jsonEqual } from '@pentad/shared-runtime/data';
import type * as z from 'zod';

export function readJson<T>(object: KubeObject, name: string, schema: z.ZodType<T>): T | undefined {
  const text = object.metadata.annotations?.[name];
  try {
    return text ? schema.parse(JSON.parse(text)) : undefined;
  } catch {
    const message = `The annotation ${name} of ${object.kind} ${object.metadata.name} is damaged: fix or remove it`;
    throw new Stalled('InvalidAnnotation', message);
  }
}

/** Leaves the text alone if it already means the same. */
export function writeJson(object: KubeObject, name: string, value: unknown): void {
  const text = object.metadata.annotations?.[name];
  if (!text || !jsonEqual(JSON.parse(text), value)) annotate(object, name, JSON.stringify(value));
}

/** Leaves no annotation for a record that is empty. */
export function writeRecord(object: KubeObject, name: string, record: Record<string, string>): void {
  if (Object.keys(record).length > 0) writeJson(object, name, record);
  else annotate(object, name, undefined);
}
