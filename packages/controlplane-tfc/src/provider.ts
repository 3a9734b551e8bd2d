import { allow, allowReconciling, defineProvider, flag, Namespace, READ, Secret } from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import manifest from '../package.json' with { type: 'json' };
import { APPROVE_ANNOTATION } from './api/names.ts';
import { RESOURCES, TFCManagedCluster, TFCManagedControlPlane, TFCManagedMachinePool } from './api/resources.ts';

const GUIDE = {
  references: [{ path: 'spec.token.secretKeyRef', group: '', kind: 'Secret' }],
  approval: {
    plan: 'status.terraform.runID',
    reasons: ['AwaitingApproval'],
    annotation: APPROVE_ANNOTATION,
    details: { operation: 'status.terraform.operation', changes: 'status.terraform.plan' },
  },
};

export const provider = defineProvider({
  name: 'controlplane-tfc',
  version: manifest.version,
  description: manifest.description,
  leaseName: '383e0614.cluster.x-k8s.io',
  clusterctl: { type: 'ControlPlaneProvider', name: 'terraform-cloud', contract: 'v1beta2' },
  install: {
    namespace: 'cluster-api-provider-terraform-cloud-system',
    prefix: 'captfc',
    deployment: 'captfc-controller-manager',
    serviceAccount: 'captfc-manager',
    selector: { 'cluster.x-k8s.io/provider': 'control-plane-terraform-cloud', 'control-plane': 'controller-manager' },
    env: [{ name: 'TFE_HOSTNAME', value: '${TFE_HOSTNAME:=app.terraform.io}' }],
  },
  resources: RESOURCES,
  guides: { TFCManagedControlPlane: GUIDE, TFCManagedMachinePool: GUIDE },
  rules: [
    ...[TFCManagedControlPlane, TFCManagedMachinePool, TFCManagedCluster].flatMap(allowReconciling),
    allow(Cluster, READ),
    allow(Namespace, ['get']),
    allow(MachinePool, [...READ, 'patch']),
    allow(Secret, [...READ, 'create', 'patch', 'delete']),
  ],
  flags: {
    concurrency: flag.integer(10, 'How many objects of each kind are reconciled at once.', { min: 1 }),
    'poll-interval': flag.duration('1s', 'Time between looks at a new run. It eases to 15 times this.'),
    'retry-interval': flag.duration('30s', 'Time before a failed run is tried again. It doubles, up to 60 times this.'),
  },
  flagDefaults: { 'health-addr': ':8081', 'diagnostics-address': ':8080' },
  flagAliases: { 'health-probe-bind-address': 'health-addr', 'metrics-bind-address': 'diagnostics-address' },
  ignoredFlags: {
    'zap-devel': 'boolean',
    'zap-encoder': 'value',
    'zap-log-level': 'value',
    'zap-stacktrace-level': 'value',
    'zap-time-encoding': 'value',
  },
});
