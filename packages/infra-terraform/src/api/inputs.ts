import { anyJson, intOrString } from '@pentad/shared-runtime';
import * as z from 'zod';

const dataKind = z.enum(['Secret', 'ConfigMap']).describe('The kind of the object.');
const dataName = z.string().min(1).max(253).describe('Its name, in the same namespace.');
const mayBeMissing = z.boolean().optional().describe('Whether it may be missing.');
const ATOMIC = { 'x-kubernetes-map-type': 'atomic' };

const keySelector = z.object({
  name: z.string().default('').describe('The name of the object.'),
  key: z.string().describe('The key that holds the value.'),
  optional: mayBeMissing,
});

const valueSource = z.object({
  secretKeyRef: keySelector.meta(ATOMIC).optional().describe('A key of a Secret.'),
  configMapKeyRef: keySelector.meta(ATOMIC).optional().describe('A key of a ConfigMap.'),
  fieldRef: z
    .object({
      apiVersion: z.string().optional().describe('Not used.'),
      fieldPath: z.string().describe("Such as metadata.name or metadata.labels['team']."),
    })
    .meta(ATOMIC)
    .optional()
    .describe('A field of this object.'),
  resourceFieldRef: z
    .object({
      containerName: z.string().optional().describe('Not used: a runner has one container.'),
      resource: z.string().describe('Such as limits.memory.'),
      divisor: intOrString().optional().describe('The unit of the value. 1 by default.'),
    })
    .meta(ATOMIC)
    .optional()
    .describe("A request or limit in the runner's Pod template."),
  fileKeyRef: z
    .object({
      volumeName: z.string().describe('A volume that the runner mounts.'),
      path: z.string().describe('A file of KEY=value lines in that volume.'),
      key: z.string().describe('The key that holds the value.'),
      optional: z.boolean().default(false).describe('Whether the file or key may be missing.'),
    })
    .meta(ATOMIC)
    .optional()
    .describe('A line of a file in the runner.'),
});
export type ValueSource = z.output<typeof valueSource>;

/** The fields of the spec that give a module its variables and files. */
export const inputFields = {
  values: anyJson()
    .optional()
    .describe('The variable "values". Its strings are Go templates, delimited by ${{ }}, over readInputsFromSecrets.'),
  readInputsFromSecrets: z
    .array(
      z.object({
        name: z.string().describe('A Secret in the same namespace.'),
        as: z.string().describe('What the templates call it.'),
      }),
    )
    .optional()
    .describe('Secrets that the templates in values can read, such as the outputs of another object.'),
  vars: z
    .array(
      z.object({
        name: z.string().describe('The name of the variable.'),
        value: anyJson().optional().describe('Any JSON value.'),
        valueFrom: valueSource.optional().describe('Where to read the value, when there is none.'),
      }),
    )
    .optional()
    .describe('Variables of the module.'),
  varsFrom: z
    .array(
      z.object({
        kind: dataKind,
        name: dataName,
        varsKeys: z.array(z.string()).optional().describe('Each is "key" or "key:variable". All keys by default.'),
        optional: mayBeMissing,
      }),
    )
    .optional()
    .describe('String variables from Secrets and ConfigMaps. They override vars, and a later one wins.'),
  tfVarsFiles: z.array(z.string()).optional().describe('Variable files, relative to the root of the artifact.'),
  fileMappings: z
    .array(
      z.object({
        secretRef: z
          .object({
            name: z.string().describe('A Secret in the same namespace.'),
            key: z.string().optional().describe('The key that holds the contents.'),
          })
          .describe('The contents of the file.'),
        location: z.enum(['home', 'workspace']).describe("The runner's home, or the module's folder."),
        path: z.string().describe('The path of the file, which must stay inside the location.'),
      }),
    )
    .optional()
    .describe('Files to write before the run.'),
  backendConfigsFrom: z
    .array(
      z.object({
        kind: dataKind,
        name: dataName,
        keys: z.array(z.string()).optional().describe('The settings to take. All by default.'),
        optional: mayBeMissing,
      }),
    )
    .optional()
    .describe('Settings of the backend, from Secrets and ConfigMaps.'),
  cliConfigSecretRef: z
    .object({
      name: z.string().optional().describe('The name of the Secret.'),
      namespace: z.string().optional().describe("Its namespace. This object's by default."),
    })
    .meta(ATOMIC)
    .optional()
    .describe('A Secret whose only key, which ends in .tfrc, is the configuration of the CLI.'),
};
