import { allow, allowReconciling, defineProvider, flag, READ, Secret } from '@pentad/shared-runtime';
import { Cluster, CORE_FEATURE_GATES, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import manifest from '../package.json' with { type: 'json' };
import { TalosConfig, TalosConfigTemplate } from './api/resources.ts';
import { webhooks } from './api/webhooks.ts';
import { TalosControlPlane } from './talosconfig/status-key.ts';

export const provider = defineProvider({
  name: 'bootstrap-talos',
  version: manifest.version,
  description: manifest.description,
  leaseName: 'controller-leader-election-cabpt',
  clusterctl: {
    type: 'BootstrapProvider',
    name: 'talos',
    contract: 'v1beta2',
    predecessorSeries: [
      { major: 0, minor: 5, contract: 'v1beta1' },
      { major: 0, minor: 6, contract: 'v1beta1' },
      { major: 0, minor: 7, contract: 'v1beta2' },
    ],
  },
  install: {
    namespace: 'cabpt-system',
    prefix: 'cabpt',
    deployment: 'cabpt-controller-manager',
    serviceAccount: 'cabpt-manager',
    selector: { 'cluster.x-k8s.io/provider': 'bootstrap-talos', 'control-plane': 'controller-manager' },
    args: ['--feature-gates=MachinePool=${EXP_MACHINE_POOL:=true}'],
  },
  resources: [TalosConfig, TalosConfigTemplate],
  webhooks,
  rules: [
    ...allowReconciling(TalosConfig),
    allow(Cluster, READ),
    allow(Cluster, ['update'], 'finalizers'),
    allow(Machine, READ),
    allow(MachinePool, READ),
    allow(TalosControlPlane, ['get']),
    // Where OwnerReferencesPermissionEnforcement is on, changing a Secret's owners needs `delete`.
    allow(Secret, [...READ, 'create', 'patch', 'delete']),
  ],
  flags: {
    concurrency: flag.integer(10, 'How many TalosConfigs are reconciled at once.', { min: 1 }),
    'feature-gates': flag.featureGates({ MachinePool: true }, CORE_FEATURE_GATES),
  },
  flagAliases: { 'enable-leader-election': 'leader-elect' },
});
