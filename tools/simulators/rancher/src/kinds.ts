import { standInCrd } from '@pentad/sandbox';
import { conditionColumn, defineKind, type Condition, type CrdManifest, type KubeObject } from '@pentad/shared-runtime';

const apiVersion = 'management.cattle.io/v3';

export interface ManagementCluster extends KubeObject {
  spec?: { displayName?: string; description?: string; fleetWorkspaceName?: string };
  status?: { conditions?: Condition[] };
}
export const ManagementCluster = defineKind<ManagementCluster>({
  apiVersion,
  kind: 'Cluster',
  plural: 'clusters',
  namespaced: false,
});

export interface ClusterRegistrationToken extends KubeObject {
  spec: { clusterName: string };
  status?: { manifestUrl?: string; tokenSecretName?: string; token?: string };
}
export const ClusterRegistrationToken = defineKind<ClusterRegistrationToken>({
  apiVersion,
  kind: 'ClusterRegistrationToken',
  plural: 'clusterregistrationtokens',
});

export interface Setting extends KubeObject {
  value?: string;
  default?: string;
}
export const Setting = defineKind<Setting>({ apiVersion, kind: 'Setting', plural: 'settings', namespaced: false });

export interface ProvisioningCluster extends KubeObject {
  spec?: { rkeConfig?: object };
  status?: { clusterName?: string; agentDeployed?: boolean; ready?: boolean };
}
export const ProvisioningCluster = defineKind<ProvisioningCluster>({
  apiVersion: 'provisioning.cattle.io/v1',
  kind: 'Cluster',
  plural: 'clusters',
});

function withVersion(crd: CrdManifest, change: object): CrdManifest {
  return { ...crd, spec: { ...crd.spec, versions: crd.spec.versions.map((version) => ({ ...version, ...change })) } };
}

const NO_STATUS = { subresources: undefined, additionalPrinterColumns: undefined };

export const RANCHER_CRDS: readonly CrdManifest[] = [
  withVersion(standInCrd(ManagementCluster), {
    additionalPrinterColumns: [
      { name: 'Display name', type: 'string', jsonPath: '.spec.displayName' },
      { name: 'Workspace', type: 'string', jsonPath: '.spec.fleetWorkspaceName' },
      conditionColumn('Ready', 'Ready', 'status'),
    ],
  }),
  withVersion(standInCrd(ClusterRegistrationToken), NO_STATUS),
  withVersion(standInCrd(Setting), NO_STATUS),
  standInCrd(ProvisioningCluster),
];

const POLICY = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'rancher-stand-in' } };
const hasAnnotation = (name: string): string => `'field.cattle.io/${name}' in object.metadata.?annotations.orValue({})`;

/** What Rancher's own webhook refuses. */
export const ADMISSION: readonly object[] = [
  {
    ...POLICY,
    kind: 'ValidatingAdmissionPolicy',
    spec: {
      matchConstraints: {
        resourceRules: [
          {
            apiGroups: [ManagementCluster.group],
            apiVersions: ['*'],
            resources: ['clusters'],
            operations: ['CREATE', 'UPDATE'],
          },
        ],
      },
      validations: [
        {
          expression: `!(${hasAnnotation('no-creator-rbac')} && ${hasAnnotation('creatorId')})`,
          message: 'a cluster cannot have both no-creator-rbac and creatorId',
        },
      ],
    },
  },
  {
    ...POLICY,
    kind: 'ValidatingAdmissionPolicyBinding',
    spec: { policyName: POLICY.metadata.name, validationActions: ['Deny'] },
  },
];
