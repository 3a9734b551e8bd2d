import { symlink } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { componentsOf, run, scratchFolder, stageChart, writeFiles } from '@pentad/release';
import { defineProvider, flag } from '@pentad/shared-runtime';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import { ROOT } from '@pentad/toolchain/workspace';

const token = {
  name: 'token',
  projected: { sources: [{ serviceAccountToken: { path: 'token', audience: 'cloud' } }] },
};
const provider = defineProvider({
  name: 'widget',
  version: '1.2.3',
  description: 'Makes widgets',
  leaseName: 'widget',
  clusterctl: { type: 'AddonProvider', name: 'widget', contract: 'v1beta2' },
  install: {
    namespace: 'shared-system',
    prefix: 'widget',
    deployment: 'widget',
    serviceAccount: 'widget',
    selector: { 'app.kubernetes.io/name': 'widget' },
    releaseLabel: 'app.kubernetes.io/instance',
    env: [{ name: 'FAST', value: '${FAST:=true}' }],
    podLabels: { 'cloud.example/use': 'true' },
    volumes: [token],
    volumeMounts: [{ name: 'token', mountPath: '/token' }],
    images: [{ entry: 'runner', base: 'localhost/base', env: 'RUNNER_IMAGE' }],
    components: { namespace: 'widget-system', values: { workers: 2 } },
  },
  resources: [],
  rules: [],
  flags: { workers: flag.integer(4, 'Workers.') },
  flagDefaults: { 'graceful-shutdown-timeout': '5m' },
});

const scratch = await scratchFolder();
afterAll(() => scratch[Symbol.asyncDispose]());
const root = scratch.path;
await writeFiles(path.join(root, 'charts/widget'), {
  'options.yaml': 'workers: { type: integer, default: 24, flag: workers }\nlegacy: { type: boolean, default: false }\n',
  'templates/_adjust.tpl':
    '{{- define "pentad.adjust" }}{{ if .Values.legacy }}{{ fail "legacy is gone" }}{{ end }}{{ end }}',
  'templates/own.yaml': `{{- $_ := include "pentad.load" . }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "pentad.metadata" (list . "own") | nindent 2 }}`,
});
await symlink(path.join(ROOT, 'charts/library'), path.join(root, 'charts/library'));
await symlink(path.join(ROOT, 'docs'), path.join(root, 'docs'));
const chart = await stageChart(provider, { root, repository: 'localhost/r', folder: path.join(root, 'staged') });

function byKind(text) {
  const all = parseYamlDocuments(text, 'the output');
  const objects = Object.fromEntries(all.map((object) => [object.kind, object]));
  const pod = objects.Deployment.spec.template;
  return { ...objects, all, pod, container: pod.spec.containers[0] };
}

async function render(values = {}) {
  return byKind(await run('helm', ['template', 'mine', chart, '--values', '-'], { input: JSON.stringify(values) }));
}

test("the declaration and the chart's own values and templates reach the objects", async () => {
  const { Deployment, ConfigMap, pod, container } = await render();
  expect(Deployment.spec.selector.matchLabels).toEqual({
    'app.kubernetes.io/name': 'widget',
    'app.kubernetes.io/instance': 'mine',
  });
  expect(pod.metadata.labels).toMatchObject({ 'cloud.example/use': 'true' });
  expect(pod.spec.volumes).toContainEqual(token);
  expect(pod.spec.terminationGracePeriodSeconds).toBeGreaterThan(300);
  expect(container.args).toEqual(['--leader-elect', '--workers=24']);
  expect(container.env).toContainEqual({ name: 'FAST', value: 'true' });
  expect(container.env).toContainEqual({ name: 'RUNNER_IMAGE', value: 'localhost/r/widget-runner:v1.2.3' });
  expect(ConfigMap.metadata.name).toBe('widget-own');
});

test('scale, scheduling, monitoring and a corporate network are values', async () => {
  const scheduling = {
    priorityClassName: 'high',
    tolerations: [{ operator: 'Exists' }],
    imagePullSecrets: [{ name: 'pull' }],
  };
  const { Deployment, PodDisruptionBudget, Service, ServiceMonitor, pod, container } = await render({
    ...scheduling,
    replicaCount: 3,
    workers: 0,
    resources: { limits: { memory: '1Gi' } },
    podDisruptionBudget: { enabled: true },
    metrics: { serviceMonitor: { enabled: true } },
    extraEnv: { HTTPS_PROXY: 'http://proxy.example', FAST: false },
    volumes: [{ name: 'trust', configMap: { name: 'trust' } }],
    volumeMounts: [{ name: 'trust', mountPath: '/trust' }],
  });
  expect(Deployment.spec.replicas).toBe(3);
  expect(pod.spec).toMatchObject(scheduling);
  expect(container.args).toContain('--workers=0');
  expect(container.resources.limits).toEqual({ memory: '1Gi' });
  expect(container.env.filter(({ name }) => ['FAST', 'HTTPS_PROXY'].includes(name))).toEqual([
    { name: 'FAST', value: 'false' },
    { name: 'HTTPS_PROXY', value: 'http://proxy.example' },
  ]);
  expect(container.volumeMounts.map(({ name }) => name)).toEqual(pod.spec.volumes.map(({ name }) => name));
  expect(PodDisruptionBudget.spec.selector).toEqual(Deployment.spec.selector);
  expect(Service.metadata.labels).toMatchObject(ServiceMonitor.spec.selector.matchLabels);
  expect(ServiceMonitor.spec.endpoints).toMatchObject([{ port: Service.spec.ports[0].name, scheme: 'https' }]);
});

test("the alerts are narrowed to the release's own job, and the dashboard is whole", async () => {
  const enabled = { enabled: true };
  const metrics = { serviceMonitor: enabled, prometheusRule: enabled, dashboard: enabled };
  const { PrometheusRule, Service, all } = await render({ metrics });
  const rules = PrometheusRule.spec.groups.flatMap((group) => group.rules);
  expect(rules.length).toBeGreaterThan(10);
  expect(rules.filter(({ expr }) => !expr.includes(`{job="${Service.metadata.name}"}`))).toEqual([]);
  const { data } = all.find(({ metadata }) => metadata.labels?.grafana_dashboard === '1');
  expect(JSON.parse(data['pentad.json'])).toMatchObject({ title: 'Pentad' });
});

test('a misspelt value, and one that the chart refuses, are named', async () => {
  await expect(render({ replicas: 2 })).rejects.toThrow('replicas');
  await expect(render({ legacy: true })).rejects.toThrow('legacy is gone');
});

test('the components have their own namespace and values, keep variables as text, and do not mention Helm', async () => {
  const text = await componentsOf(provider, { root });
  const { Namespace, ConfigMap, container } = byKind(text);
  expect([Namespace.metadata.name, ConfigMap.metadata.namespace]).toEqual(['widget-system', 'widget-system']);
  expect(container.args).toContain('--workers=2');
  expect(text).toContain('value: "${FAST:=true}"');
  expect(text).not.toMatch(/helm/i);
});

test('a variable with no default is refused', async () => {
  const install = { ...provider.install, args: ['--region=${REGION}'] };
  await expect(componentsOf({ ...provider, install }, { root })).rejects.toThrow('REGION needs a default');
});
