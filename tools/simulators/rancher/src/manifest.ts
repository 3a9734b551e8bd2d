import { hash } from 'node:crypto';
import { encodeSecretData } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';

export const AGENT_NAMESPACE = 'cattle-system';
export const AGENT = 'cattle-cluster-agent';

const RBAC = 'rbac.authorization.k8s.io';
const namespace = AGENT_NAMESPACE;

export interface Registration {
  serverUrl: string;
  ca: string;
  record: string;
  token: string;
  /** The name of the agent's Deployment. */
  agent: string;
}

function role(name: string, rules: object[]): object {
  return { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name }, rules };
}

function binding(metadata: object, roleName: string, subject: object): object {
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: roleName };
  return { apiVersion: `${RBAC}/v1`, kind: 'ClusterRoleBinding', metadata, roleRef, subjects: [subject] };
}

function deployment({ serverUrl, ca, agent }: Registration, secretName: string): object {
  const labels = { app: AGENT };
  const env = {
    CATTLE_SERVER: serverUrl,
    CATTLE_CA_CHECKSUM: hash('sha256', ca),
    CATTLE_CLUSTER: 'true',
    CATTLE_K8S_MANAGED: 'true',
  };
  const container = {
    name: 'cluster-register',
    image: 'localhost/rancher-agent:stand-in',
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    volumeMounts: [{ name: 'cattle-credentials', mountPath: '/cattle-credentials', readOnly: true }],
  };
  const volumes = [{ name: 'cattle-credentials', secret: { secretName } }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace, name: agent },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { serviceAccountName: 'cattle', containers: [container], volumes } },
    },
  };
}

/** The import manifest, with the quirks of Rancher's: empty documents, and a binding that has a namespace. */
export function importManifest(registration: Registration): string {
  const { serverUrl, record, token } = registration;
  const secretName = `cattle-credentials-${hash('sha256', serverUrl + token).slice(0, 10)}`;
  const ports = [
    { name: 'http', port: 80, targetPort: 80 },
    { name: 'https-internal', port: 443, targetPort: 444 },
  ];
  const objects = [
    role('proxy-clusterrole-kubeapiserver', [
      { apiGroups: [''], resources: ['nodes/proxy'], verbs: ['get', 'create'] },
    ]),
    binding({ name: 'proxy-role-binding-kubernetes-master' }, 'proxy-clusterrole-kubeapiserver', {
      apiGroup: RBAC,
      kind: 'User',
      name: 'kube-apiserver',
    }),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name: 'cattle' } },
    binding({ namespace, name: 'cattle-admin-binding' }, 'cattle-admin', {
      kind: 'ServiceAccount',
      namespace,
      name: 'cattle',
    }),
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace, name: secretName },
      data: encodeSecretData({ url: serverUrl, token, namespace: record }),
    },
    role('cattle-admin', [
      { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
      { nonResourceURLs: ['*'], verbs: ['*'] },
    ]),
    deployment(registration, secretName),
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { namespace, name: AGENT },
      spec: { selector: { app: AGENT }, ports },
    },
  ];
  return objects.map((object) => `\n---\n\n---\n${formatYamlDocuments([object])}`).join('');
}
