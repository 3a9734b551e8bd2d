import type { V1Affinity, V1EnvVar, V1ResourceRequirements, V1Toleration } from '@kubernetes/client-node';
import { embedded, int64, stringMap } from '@pentad/shared-runtime';
import * as z from 'zod';

export const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);
export const toggle = (description: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(description);

const NO_EFFECT = 'Accepted, and has no effect.';

const containerSchema = z.object({
  name: z.string().describe('The container to change.'),
  imageUrl: text('Replaces its image.'),
  command: z.array(z.string()).optional().describe('Replaces its command.'),
  args: stringMap().optional().describe('Arguments to set, by their names with the dashes.'),
  env: z.array(embedded<V1EnvVar>()).optional().describe('Environment variables to add, or to replace by name.'),
  resources: embedded<V1ResourceRequirements>().optional().describe('Replaces its requests and limits.'),
});
export type ContainerOverride = z.output<typeof containerSchema>;

export const deploymentSchema = z
  .object({
    replicas: z.int().min(0).optional().describe('Replaces the number of Pods.'),
    nodeSelector: stringMap().optional().describe('Replaces the node selector.'),
    tolerations: z.array(embedded<V1Toleration>()).optional().describe('Replaces the tolerations.'),
    affinity: embedded<V1Affinity>().optional().describe('Replaces the affinity.'),
    serviceAccountName: text('Replaces the ServiceAccount.'),
    imagePullSecrets: z
      .array(z.object({ name: z.string().default('').describe('The name of a Secret.') }))
      .optional()
      .describe('Replaces the pull Secrets.'),
    containers: z.array(containerSchema).optional().describe('Changes to containers, by name.'),
  })
  .describe('Changes to the Deployment.');
export type DeploymentOverride = z.output<typeof deploymentSchema>;

const leaderElectionSchema = z.object({
  leaderElect: z.boolean().describe('Sets --leader-elect. The other fields count only when it is true.'),
  leaseDuration: z.string().describe('Sets --leader-elect-lease-duration.'),
  renewDeadline: z.string().describe('Sets --leader-elect-renew-deadline.'),
  retryPeriod: z.string().describe('Sets --leader-elect-retry-period.'),
  resourceLock: z.string().describe(NO_EFFECT),
  resourceName: z.string().describe('With resourceNamespace, sets --leader-election-id.'),
  resourceNamespace: z.string().describe('With resourceName, sets --leader-election-id.'),
});

export const managerSchema = z
  .object({
    featureGates: z.record(z.string(), z.boolean()).optional().describe('Merged into --feature-gates.'),
    verbosity: z.int().min(0).default(1).describe('Sets --v, unless it is 1.'),
    maxConcurrentReconciles: z.int().min(1).optional().describe('Sets --max-concurrent-reconciles.'),
    controller: z
      .object({
        groupKindConcurrency: z.record(z.string(), z.int()).optional().describe('Sets --<kind>-concurrency.'),
        cacheSyncTimeout: int64().optional().describe(NO_EFFECT),
        recoverPanic: toggle(NO_EFFECT),
      })
      .optional()
      .describe('Settings of its controllers.'),
    syncPeriod: text('Sets --sync-period.'),
    cacheNamespace: text('Sets --namespace.'),
    profilerAddress: text('Sets --profiler-address.'),
    gracefulShutDown: text(NO_EFFECT),
    metrics: z
      .object({
        bindAddress: text('Sets --metrics-bind-addr.'),
        diagnosticsAddress: text('Sets --diagnostics-address.'),
        insecureDiagnostics: toggle('Sets --insecure-diagnostics, if true.'),
      })
      .optional()
      .describe('Where it serves metrics.'),
    health: z
      .object({
        healthProbeBindAddress: text('Sets --health-addr.'),
        livenessEndpointName: text('The path of the liveness probe, without its slash.'),
        readinessEndpointName: text('The path of the readiness probe, without its slash.'),
      })
      .optional()
      .describe('Where it answers probes.'),
    webhook: z
      .object({
        host: text('Sets --webhook-host.'),
        port: z.int().optional().describe('Sets --webhook-port.'),
        certDir: text('Sets --webhook-cert-dir.'),
      })
      .optional()
      .describe('Where it serves webhooks.'),
    leaderElection: leaderElectionSchema.optional().describe('How its replicas choose a leader.'),
    additionalArgs: stringMap().optional().describe('Arguments to append. One that is already there is an error.'),
  })
  .describe('Arguments for the container called manager, or else the first one.');
export type ManagerOverride = z.output<typeof managerSchema>;

export const patchSchema = z.object({
  patch: text('YAML or JSON: a list is a JSON Patch, and a map is a merge patch.'),
  target: z
    .object({
      group: text('The API group.'),
      version: text('The API version.'),
      kind: text('The kind.'),
      name: text('The exact name.'),
      namespace: text('The exact namespace.'),
      labelSelector: text('A label selector, as kubectl takes it.'),
    })
    .optional()
    .describe('The objects to patch. Without it, all of them.'),
});
export type Patch = z.output<typeof patchSchema>;
