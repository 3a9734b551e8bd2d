import { defineProvider, flag } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import manifest from '../package.json' with { type: 'json' };
import { CAPIProvider } from './api/capi-provider.ts';
import { ClusterctlConfig } from './api/clusterctl-config.ts';
import {
  AGENT_READY,
  CREDENTIALS_MAPPED,
  DEFAULT_NAMESPACE,
  INSTALLED,
  PREFLIGHT,
  REGISTERED,
  UPGRADED,
} from './api/names.ts';
import { POLICIES } from './api/policies.ts';
import { BUILDS } from './clusterctl/builds.ts';

/** Gates of the Go controller for features that this one does not have. */
export const UNSUPPORTED_GATES = { 'ui-plugin': false };

export const GATES = {
  'agent-tls-mode': true,
  'no-cert-manager': true,
  'use-rancher-default-registry': true,
  'use-caapf': false,
  'rancher-kube-secret-patch': false,
  'rancher-credential-translation': false,
  ...UNSUPPORTED_GATES,
};

export const provider = defineProvider({
  name: 'turtles-rancher',
  version: manifest.version,
  description: manifest.description,
  leaseName: 'controller-leader-election-rancher-turtles',
  clusterctl: { type: 'AddonProvider', name: 'rancher-turtles', contract: 'v1beta2' },
  install: {
    namespace: DEFAULT_NAMESPACE,
    // Not the Go chart's: a binding cannot be pointed at another role, so ours must not inherit its bindings' names.
    prefix: 'turtles-rancher',
    deployment: 'rancher-turtles-controller-manager',
    serviceAccount: 'rancher-turtles-manager',
    selector: { 'control-plane': 'controller-manager' },
    args: [
      '--feature-gates=rancher-kube-secret-patch=true',
      '--feature-gates=no-cert-manager=${TURTLES_NO_CERT_MANAGER:=true}',
    ],
  },
  resources: [CAPIProvider, ClusterctlConfig],
  policies: POLICIES,
  guides: {
    CAPIProvider: {
      conditions: [
        ...[PREFLIGHT, INSTALLED, UPGRADED, CREDENTIALS_MAPPED].map((type) => ({ type })),
        ...[REGISTERED, AGENT_READY].map((type) => ({ type, on: { group: Cluster.group, kind: Cluster.kind } })),
      ],
    },
  },
  // A provider's bundle may hold any kind and grant any right, so whoever installs one needs them all.
  rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
  flags: {
    concurrency: flag.integer(1, "How many clusters' records are written at once.", { min: 1 }),
    'rancher-kubeconfig': flag.string('', 'Kubeconfig file of the cluster that Rancher runs in, if that is another.'),
    'insecure-skip-verify': flag.boolean(false, "Download import manifests without verifying Rancher's certificate."),
    'turtles-build': flag.choice(
      ['auto', ...BUILDS],
      'Whose pins and images to use. With auto, those of the Turtles that ran before.',
    ),
    'core-provider': flag.string(
      '',
      'Creates the core CAPIProvider if there is none: JSON with its namespace and spec.',
    ),
    'feature-gates': flag.featureGates(GATES),
  },
  flagDefaults: { 'sync-period': '2m', 'diagnostics-address': ':8080', 'insecure-diagnostics': 'true' },
  flagAliases: { 'metrics-bind-addr': 'diagnostics-address' },
  ignoredFlags: { 'manager-concurrency': 'value' },
});
