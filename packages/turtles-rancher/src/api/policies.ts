import { Namespace, type AdmissionPolicy } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { CAPIProvider } from './capi-provider.ts';
import { ClusterctlConfig } from './clusterctl-config.ts';
import { AUTO_IMPORT_LABEL, FLEET_WORKSPACE_ANNOTATION, IMPORT_FINALIZER, NOT_COPIED, TRUE_LABEL } from './names.ts';

const DEFAULT_WORKSPACE = "'fleet-default'";

const labelsOf = (object: string): string => `${object}.metadata.?labels.orValue({})`;
const importLabelOf = (object: string): string => `${object}.metadata.?labels[?'${AUTO_IMPORT_LABEL}']`;
const workspaceOf = (object: string): string =>
  `${object}.metadata.?annotations[?'${FLEET_WORKSPACE_ANNOTATION}'].orValue('')`;
const isTrue = (label: string): string => `${label}.orValue('').matches('${TRUE_LABEL.source}')`;
const isImported = (object: string): string =>
  `(${isTrue(`${importLabelOf(object)}.or(${importLabelOf('namespaceObject')})`)} || ` +
  `'${IMPORT_FINALIZER}' in ${object}.metadata.?finalizers.orValue([]))`;

/** Rancher's own webhook asks the same of whoever puts a cluster into a workspace. */
function mayAddClusterTo(workspace: string, unless: string): AdmissionPolicy['validations'][number] {
  const right = `authorizer.group('management.cattle.io').resource('fleetworkspaces').name(${workspace})`;
  return {
    expression: `${unless} || ${right}.check('fleetaddcluster').allowed()`,
    messageExpression:
      "'a Fleet workspace and labels decide which bundles an imported cluster receives, so this needs the verb " +
      `fleetaddcluster on fleetworkspaces.management.cattle.io/' + ${workspace}`,
  };
}

/** The controller has every right, and lends none. Only changes are checked, so stored objects keep working. */
export const POLICIES: AdmissionPolicy[] = [
  {
    name: 'install-providers',
    kinds: [CAPIProvider, ClusterctlConfig],
    matchConditions: [{ name: 'spec-changes', expression: 'oldObject == null || object.?spec != oldObject.?spec' }],
    validations: [
      {
        expression: "authorizer.group('*').resource('*').check('*').allowed()",
        message:
          'a provider is installed with every right in the cluster, so only a cluster administrator may set this',
      },
    ],
  },
  {
    name: 'fleet-targets',
    kinds: [Cluster],
    variables: [
      { name: 'named', expression: workspaceOf('object') },
      { name: 'workspace', expression: `variables.named == '' ? ${DEFAULT_WORKSPACE} : variables.named` },
      { name: 'wasNamed', expression: `oldObject == null ? '' : ${workspaceOf('oldObject')}` },
      { name: 'labels', expression: labelsOf('object') },
      { name: 'copied', expression: `oldObject != null && ${isImported('oldObject')} ? ${labelsOf('oldObject')} : {}` },
      {
        name: 'changesLabels',
        expression:
          `${isImported('object')} && (` +
          `variables.labels.exists(key, !key.matches('${NOT_COPIED.source}') && ` +
          '!(key in variables.copied && variables.copied[key] == variables.labels[key])) || ' +
          `variables.copied.exists(key, !key.matches('${NOT_COPIED.source}') && !(key in variables.labels)))`,
      },
    ],
    validations: [
      mayAddClusterTo('variables.workspace', '(variables.named == variables.wasNamed && !variables.changesLabels)'),
    ],
  },
  {
    // Or else a Cluster could be labelled first, and then imported through its Namespace.
    name: 'fleet-namespaces',
    kinds: [Namespace],
    subresources: ['status', 'finalize'],
    matchConditions: [{ name: 'imports', expression: isTrue(importLabelOf('object')) }],
    validations: [mayAddClusterTo(DEFAULT_WORKSPACE, `(oldObject != null && ${isTrue(importLabelOf('oldObject'))})`)],
  },
];
