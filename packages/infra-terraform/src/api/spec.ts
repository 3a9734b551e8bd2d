import type * as k8s from '@kubernetes/client-node';
import { anyJson, autoApproveSchema, embedded, int32, int64, stringMap, type Wire } from '@pentad/shared-runtime';
import * as z from 'zod';
import { inputFields } from './inputs.ts';

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);
const toggle = (description: string): z.ZodOptional<z.ZodBoolean> => z.boolean().optional().describe(description);
const listOf = <T extends object>(): z.ZodOptional<z.ZodArray<z.ZodType<T, T>>> => z.array(embedded<T>()).optional();

const sourceFields = {
  sourceRef: z
    .object({
      apiVersion: text('Not used: sources are read as source.toolkit.fluxcd.io/v1.'),
      kind: z.enum(['GitRepository', 'Bucket', 'OCIRepository']).describe('The kind of the source.'),
      name: z.string().describe('Its name.'),
      namespace: text("Its namespace. This object's by default."),
    })
    .describe('The Flux source whose artifact holds the module.'),
  path: text("The module's folder in the artifact. Its root by default."),
  dependsOn: z
    .array(z.object({ name: z.string().describe('Its name.'), namespace: text("This object's by default.") }))
    .optional()
    .describe('Terraform objects that must be ready first, and are deleted after this one.'),
};

const scheduleFields = {
  interval: z.string().describe('The time between successful passes, such as 10m.'),
  retryInterval: text('The time until a failed pass is tried again. 15s by default.'),
  retryStrategy: z
    .enum(['StaticInterval', 'ExponentialBackoff'])
    .default('StaticInterval')
    .describe('ExponentialBackoff doubles retryInterval with each failure.'),
  maxRetryInterval: text('The longest wait under ExponentialBackoff. 24h by default.'),
  remediation: z
    .object({ retries: int64().optional().describe('Failed passes after which to stop. Negative: never stop.') })
    .optional()
    .describe('When to stop trying. A new revision, spec or input starts again.'),
  suspend: toggle('Stops everything, deletion included.'),
};

const runFields = {
  approvePlan: text('Empty to wait, "auto" to apply, "disable" to detect drift only, or the ID of the pending plan.'),
  autoApprove: autoApproveSchema.optional(),
  planOnly: toggle('Never applies or destroys, whatever approvePlan and force say.'),
  force: z.boolean().default(false).describe('Plans anew on each pass, and applies without approval.'),
  destroy: toggle('Plans to destroy all resources. The plan is approved like any other.'),
  destroyResourcesOnDeletion: z.boolean().default(false).describe('Destroys the resources when this is deleted.'),
  disableDriftDetection: z.boolean().default(false).describe('Makes an ordinary plan at each interval instead.'),
  engine: z.enum(['terraform', 'tofu']).optional().describe('The CLI to run. By default the first that is installed.'),
  upgradeOnInit: z
    .boolean()
    .default(true)
    .describe('Runs init with -upgrade, unless the module has a dependency lock file.'),
  targets: z.array(z.string()).optional().describe('Confines plans to these addresses.'),
  parallelism: int32().default(0).describe('How many operations an apply runs at once. 0 leaves it to the CLI.'),
  refreshBeforeApply: z.boolean().default(false).describe('Changes nothing: every plan refreshes the state.'),
  plan: z
    .object({ lock: toggle('Whether plans lock the state. True by default.') })
    .optional()
    .describe('Options of plans and drift checks.'),
  storeReadablePlan: z
    .enum(['none', 'json', 'human'])
    .default('none')
    .describe('Also stores each plan as JSON in a Secret, or as text in a ConfigMap.'),
  breakTheGlass: toggle('Holds the prepared runner for a shell session. Needs --allow-break-the-glass.'),
  branchPlanner: z
    .object({
      enablePathScope: toggle('Skips pull requests that change nothing in path, its local modules or tfVarsFiles.'),
      paths: z
        .array(z.string().max(1024))
        .max(100)
        .optional()
        .describe('More files and folders that count, with * and **.'),
    })
    .optional()
    .describe('Which pull requests the branch planner plans.'),
  enterprise: anyJson().optional().describe('Kept for other programs, and not read.'),
};

const stateFields = {
  workspace: z.string().default('default').describe('The workspace, which is made if it is missing.'),
  backendConfig: z
    .object({
      disable: toggle("Leaves the module's own backend in place."),
      customConfiguration: text('HCL for the inside of a terraform block, such as another backend.'),
      secretSuffix: text("Ends the name of the state's Secret."),
      inClusterConfig: toggle("Whether the backend uses the runner's ServiceAccount."),
      configPath: text('A kubeconfig file for the backend.'),
      labels: stringMap().optional().describe("Labels for the state's Secret."),
    })
    .optional()
    .describe('Where the state is kept. By default in the Secret tfstate-<workspace>-<name>.'),
  cloud: z
    .object({
      organization: z.string().describe('The organization.'),
      workspaces: z
        .object({ name: text('One workspace.'), tags: z.array(z.string()).optional().describe('Or all so tagged.') })
        .describe('The workspaces to use.'),
      hostname: text('The host of the service.'),
      token: text('An API token. cliConfigSecretRef keeps one out of this object.'),
    })
    .optional()
    .describe('Keeps the state in HCP Terraform or Terraform Enterprise.'),
  tfstate: z
    .object({
      forceUnlock: z
        .enum(['yes', 'no', 'auto'])
        .default('no')
        .describe('"yes" breaks the lock named by lockIdentifier. "auto" breaks any lock that stopped the last pass.'),
      lockIdentifier: text('The ID of the lock to break.'),
      lockTimeout: z.string().default('0s').describe('How long to wait for a lock.'),
      deleteAfterDestroy: toggle(
        "Deletes the state's Secret and Lease once destroyResourcesOnDeletion has emptied it.",
      ),
    })
    .optional()
    .describe('How the state and its lock are handled.'),
};

const resultFields = {
  writeOutputsToSecret: z
    .object({
      name: z.string().describe('The name of the Secret.'),
      labels: stringMap().optional().describe('Labels for it.'),
      annotations: stringMap().optional().describe('Annotations for it.'),
      outputs: z.array(z.string()).optional().describe('Each is "output" or "output:key". All outputs by default.'),
    })
    .optional()
    .describe("The Secret that receives the module's outputs."),
  enableInventory: toggle('Lists the resources in status.inventory.'),
  healthChecks: z
    .array(
      z.object({
        name: z.string().min(1).max(253).describe('Names the check in messages.'),
        type: z.enum(['tcp', 'http']).describe('Whether to connect to address, or to get url.'),
        url: text('For http. A ${{ .key }} template over the outputs Secret.'),
        address: text('For tcp, as host:port. A ${{ .key }} template over the outputs Secret.'),
        timeout: z.string().default('20s').describe('How long the check may take, up to 10m.'),
      }),
    )
    .optional()
    .describe('Checks that must pass, in order, for the object to be ready.'),
  webhooks: z
    .array(
      z.object({
        stage: z.enum(['post-planning']).default('post-planning').describe('When it is called.'),
        enabled: z.boolean().default(true).describe('Whether it is called.'),
        url: z.string().describe('Where to post.'),
        payloadType: z.string().default('SpecAndPlan').describe('SpecAndPlan, SpecOnly or PlanOnly.'),
        testExpression: z.string().describe('A ${{ }} template over the reply, which must give true or yes.'),
        errorMessageTemplate: text('A ${{ }} template over the reply, shown when the test gives false or no.'),
      }),
    )
    .optional()
    .describe('Services that can reject a plan.'),
};

const podTemplate = z.object({
  metadata: z
    .object({
      labels: stringMap().optional().describe('Labels for the Pod.'),
      annotations: stringMap().optional().describe('Annotations for the Pod.'),
    })
    .optional()
    .describe('Metadata for the Pod.'),
  spec: z
    .object({
      image: text('An image with /bin/sh and the CLI. The runner itself is copied into it.'),
      env: listOf<Wire<k8s.V1EnvVar>>().describe('Environment variables, which the CLI inherits.'),
      envFrom: listOf<Wire<k8s.V1EnvFromSource>>().describe('Sources of environment variables.'),
      nodeSelector: stringMap().optional().describe('Labels that the node must have.'),
      affinity: embedded<Wire<k8s.V1Affinity>>().optional().describe('Where the Pod may run.'),
      tolerations: listOf<Wire<k8s.V1Toleration>>().describe('Taints that the Pod accepts.'),
      volumes: listOf<Wire<k8s.V1Volume>>().describe('More volumes.'),
      volumeMounts: listOf<Wire<k8s.V1VolumeMount>>().describe("More mounts in the runner's container."),
      initContainers: listOf<Wire<k8s.V1Container>>().describe('Containers that run first.'),
      hostAliases: listOf<Wire<k8s.V1HostAlias>>().describe('Lines for /etc/hosts.'),
      priorityClassName: text("The Pod's priority class."),
      securityContext: embedded<Wire<k8s.V1SecurityContext>>()
        .optional()
        .describe("Replaces the container's whole security context."),
      resources: embedded<Wire<k8s.V1ResourceRequirements>>().optional().describe('Requests and limits.'),
    })
    .optional()
    .describe("Parts of the Pod's spec."),
});

const runnerFields = {
  serviceAccountName: z.string().default('tf-runner').describe('The account that reads inputs and runs the CLI.'),
  alwaysCleanupRunnerPod: z.boolean().default(true).describe('Deletes the runner Pod after each pass.'),
  runnerTerminationGracePeriodSeconds: int64()
    .default(3600)
    .describe('Time for the CLI to stop when its Pod is ended.'),
  runnerPodTemplate: podTemplate.optional().describe('Additions to the runner Pod.'),
};

export const specSchema = z
  .object({
    ...sourceFields,
    ...scheduleFields,
    ...runFields,
    ...stateFields,
    ...inputFields,
    ...resultFields,
    ...runnerFields,
  })
  .describe('What to run, when, and with which inputs.');
export type Spec = z.output<typeof specSchema>;
