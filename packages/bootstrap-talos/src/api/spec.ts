import { anyJson } from '@pentad/shared-runtime';
import * as z from 'zod';

export const GENERATE_TYPES = ['controlplane', 'init', 'worker', 'none', 'join', ''] as const;
export const HOSTNAME_SOURCES = ['MachineName', 'InfrastructureName'] as const;

const GENERATE_TYPE = 'What to make: controlplane, init, worker, or none to use data. join and "" mean worker.';

const configPatch = z.object({
  op: z.string().describe('add, remove, replace or test.'),
  path: z.string().describe('A JSON Pointer into the main document, such as /machine/install/disk.'),
  value: anyJson().optional().describe('What to add, replace with or test for.'),
});

// Nothing here has a default: the Talos control plane provider compares this spec with its own copy.
export const specSchema = z
  .object({
    generateType: z.enum(GENERATE_TYPES).describe(GENERATE_TYPE),
    talosVersion: z
      .string()
      .optional()
      .describe('The Talos version whose config layout and defaults to use, such as v1.13. It installs nothing.'),
    data: z.string().optional().describe('The whole machine config, when generateType is none.'),
    configPatches: z.array(configPatch).optional().describe('JSON Patch operations, applied first.'),
    strategicPatches: z
      .array(z.string())
      .optional()
      .describe('Patches as talosctl takes them, applied in order after configPatches.'),
    hostname: z
      .object({
        source: z
          .string()
          .optional()
          .describe('MachineName or InfrastructureName. Empty leaves the hostname to Talos.'),
      })
      .optional()
      .describe('Where the hostname comes from. Pools ignore it.'),
  })
  .describe('How to make the machine config. It cannot be changed.');

/** v1alpha3 has always stored any `generateType`. */
export const v1alpha3SpecSchema = specSchema
  .extend({ generateType: z.string().describe(GENERATE_TYPE) })
  .describe(specSchema.description ?? '');

export type TalosConfigSpec = z.output<typeof specSchema>;

export function machineTypeOf({ generateType }: TalosConfigSpec): 'controlplane' | 'init' | 'worker' | 'none' {
  return generateType === 'join' || generateType === '' ? 'worker' : generateType;
}
