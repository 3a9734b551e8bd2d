import * as z from 'zod';
import type { Resource } from '../api/resource.ts';

/** On each CRD of a provider: what the `pentad` command needs to know of the kind. */
export const GUIDE_ANNOTATION = 'pentad/guide';
/** Discovery shows a kind's categories to everyone, also to those who may not read CRDs. */
export const CATEGORY = 'pentad';

/** Paths have dots between their steps, and pass through lists. */
export const kindGuideSchema = z.object({
  /** The provider, and so the name of its command. */
  provider: z.string().regex(/^[a-z0-9][a-z0-9-]*$/),
  /** Whether a controller gives each object the condition `Ready`. */
  reportsReady: z.boolean().optional(),
  /** References with a `name` and perhaps a `namespace`. Those that name their `kind` are found without this. */
  references: z.array(z.object({ path: z.string(), group: z.string(), kind: z.string() })).optional(),
  /** Conditions that show trouble when False, although `Ready` may be True. `on` names another project's kind. */
  conditions: z
    .array(z.object({ type: z.string(), on: z.object({ group: z.string(), kind: z.string() }).optional() }))
    .optional(),
  approval: z
    .object({
      /** Where the ID of the newest plan is. */
      plan: z.string(),
      /** The reasons of `Ready` with which that plan waits for a person. */
      reasons: z.array(z.string()),
      /** A field that is true when no plan is ever applied. */
      unless: z.string().optional(),
      /** Set to a plan's ID, it approves that plan. */
      annotation: z.string(),
      /** What to show of the plan, by its heading. */
      details: z.record(z.string(), z.string()),
    })
    .optional(),
});

export type KindGuide = z.output<typeof kindGuideSchema>;

export function withGuide(resource: Resource, guide: KindGuide): Resource {
  const { annotations, categories = [], columns = [] } = resource.definition;
  const reportsReady = columns.some(({ name }) => name === 'Ready') || undefined;
  const definition = {
    ...resource.definition,
    annotations: { ...annotations, [GUIDE_ANNOTATION]: JSON.stringify({ reportsReady, ...guide }) },
    categories: [...new Set([...categories, CATEGORY])],
  };
  return { ...resource, definition };
}
