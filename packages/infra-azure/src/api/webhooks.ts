import { beside, type AdmissionRequest, type AdmissionWebhook, type Client } from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL, isTopologyDryRun, referenced } from '@pentad/shared-runtime/cluster-api';
import { cloneJson } from '@pentad/shared-runtime/data';
import { defaults, rules, TEMPLATE } from './admission.ts';
import { clashes } from './cluster-clashes.ts';
import { defaultCluster, defaultClusterTemplate } from './cluster-defaults.ts';
import {
  clusterNameProblems,
  clusterProblems,
  clusterUpdateProblems,
  identityRefProblems,
  placeWarnings,
} from './cluster-validation.ts';
import {
  defaultMachine,
  defaultMachineTemplate,
  defaultRole,
  drawRandomDefaults,
  type ClusterGroups,
} from './machine-defaults.ts';
import { machineProblems, machineUpdateProblems } from './machine-validation.ts';
import { immutable, isSame, when, type Problems } from './problems.ts';
import { keepStoredMachine, keepStoredSubnets, keepStoredTemplate } from './reapply.ts';
import {
  AzureCluster,
  AzureClusterIdentity,
  AzureClusterTemplate,
  AzureMachine,
  AzureMachineTemplate,
} from './resources.ts';
import { throwawayKey } from './ssh-key.ts';

function* templateChanges(request: AdmissionRequest<AzureClusterTemplate | AzureMachineTemplate>): Problems {
  const { object, oldObject } = request;
  const changed = oldObject && !isSame(oldObject.spec.template.spec, object.spec.template.spec);
  yield* when(changed && !isTopologyDryRun(request), TEMPLATE, 'cannot be changed; create a new template');
}

async function groupsOf(machine: AzureMachine, client: Client): Promise<ClusterGroups | undefined> {
  const name = machine.metadata.labels?.[CLUSTER_NAME_LABEL];
  const cluster = name ? await client.find(Cluster, beside(machine, name)) : undefined;
  const [ref] = cluster ? referenced(cluster, cluster.spec?.infrastructureRef, AzureCluster) : [];
  const {
    subscriptionID: subscription,
    resourceGroup: group,
    networkSpec,
  } = (ref && (await client.find(AzureCluster, ref)))?.spec ?? {};
  return subscription && group
    ? { subscription, group, networkGroup: networkSpec?.vnet?.resourceGroup || group }
    : undefined;
}

export const webhooks: AdmissionWebhook[] = [
  defaults(AzureCluster, ({ object: { spec, metadata }, oldObject, featureGates }) => {
    if (oldObject) keepStoredSubnets(spec, oldObject.spec, metadata.name);
    // With generateName there is no name yet to derive others from. The controller fills them in.
    if (metadata.name) defaultCluster(spec, metadata.name, featureGates);
  }),
  rules(
    AzureCluster,
    function* ({ object, oldObject, featureGates: gates }) {
      const { metadata } = object;
      // One with a generated name comes here without its defaults.
      const spec = defaultCluster(cloneJson(object.spec), metadata.name, gates);
      yield* clusterNameProblems(metadata.name);
      yield* identityRefProblems(spec);
      yield* clusterProblems({ spec, old: oldObject?.spec, at: 'spec', gates });
      yield* clashes(spec);
      const clusterName = metadata.labels?.[CLUSTER_NAME_LABEL] ?? metadata.name;
      if (oldObject) yield* clusterUpdateProblems(oldObject.spec, spec, clusterName);
    },
    ({ spec }, old) => (old ? [] : placeWarnings(spec)),
  ),

  defaults(AzureClusterTemplate, ({ object }) => defaultClusterTemplate(object.spec.template.spec)),
  rules(AzureClusterTemplate, function* (request) {
    yield* clusterProblems({ spec: request.object.spec.template.spec, at: TEMPLATE, gates: request.featureGates });
    yield* templateChanges(request);
  }),

  defaults(AzureMachine, async ({ object, oldObject, client }) => {
    const { spec } = object;
    if (oldObject) keepStoredMachine(spec, oldObject.spec);
    const { scope, definitionID } = spec.systemAssignedIdentityRole ?? {};
    defaultMachine(spec);
    const needsCluster = spec.identity === 'SystemAssigned' && !(scope && definitionID);
    const groups = needsCluster ? await groupsOf(object, client) : undefined;
    if (groups) defaultRole(object, groups);
    if (!oldObject) await drawRandomDefaults(spec);
  }),
  rules(AzureMachine, function* ({ object, oldObject }) {
    yield* machineProblems(object.spec, 'spec');
    if (oldObject) yield* machineUpdateProblems(oldObject.spec, object.spec);
  }),

  defaults(AzureMachineTemplate, async ({ object, oldObject }) => {
    const { spec } = object.spec.template;
    if (oldObject) keepStoredTemplate(spec, oldObject.spec.template.spec);
    else spec.sshPublicKey ||= await throwawayKey();
    defaultMachineTemplate(spec);
  }),
  rules(AzureMachineTemplate, function* (request) {
    const { spec } = request.object.spec.template;
    const message = 'cannot be set in a template, since each machine needs its own';
    yield* machineProblems(spec, TEMPLATE);
    yield* when(spec.roleAssignmentName, `${TEMPLATE}.roleAssignmentName`, message);
    yield* when(spec.systemAssignedIdentityRole?.name, `${TEMPLATE}.systemAssignedIdentityRole.name`, message);
    yield* templateChanges(request);
  }),

  rules(AzureClusterIdentity, function* ({ object: { spec }, oldObject }) {
    yield* when(
      spec.resourceID && spec.type !== 'UserAssignedMSI',
      'spec.resourceID',
      'needs the type UserAssignedMSI',
    );
    const type = 'UserAssignedIdentityCredential';
    for (const key of ['userAssignedIdentityCredentialsPath', 'userAssignedIdentityCredentialsCloudType'] as const) {
      yield* when(spec[key] && spec.type !== type, `spec.${key}`, `needs the type ${type}`);
    }
    if (oldObject) yield* immutable({ old: oldObject.spec, updated: spec, at: 'spec' }, ['type']);
  }),
];
