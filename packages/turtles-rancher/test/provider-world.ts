import { expect } from '@jest/globals';
import { ConfigMap, decodeSecretData, Event, findCondition, Secret } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { USUAL_KINDS } from '../src/apply/installed.ts';
import { Deployment } from '../src/render/kinds.ts';

export const LABEL = 'cluster.x-k8s.io/provider';
export const WITH_CERT_MANAGER = ['--feature-gates=no-cert-manager=false'];
export const RBAC = 'rbac.authorization.k8s.io';

export function metadataFile(contractOf = () => 'v1beta2') {
  const series = [0, 1, 2].flatMap((major) => Array.from({ length: 20 }, (_, minor) => ({ major, minor })));
  const releaseSeries = series.map((each) => ({ ...each, contract: contractOf(each) }));
  return formatYamlDocuments([{ apiVersion: 'clusterctl.cluster.x-k8s.io/v1alpha3', releaseSeries }]);
}

export function deploymentOf(name, { version = 'v1.0.0', app = name, ...container } = {}) {
  const containers = [{ name: 'manager', image: `localhost/original/${name}:${version}`, ...container }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'original' },
    spec: { selector: { matchLabels: { app } }, template: { metadata: { labels: { app } }, spec: { containers } } },
  };
}

export const roleOf = (name, verbs = ['get']) => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'ClusterRole',
  metadata: { name },
  rules: [{ apiGroups: [''], resources: ['pods'], verbs }],
});

/** The files of a release with one Deployment. */
export const filesOf = (name, version) => ({
  'metadata.yaml': metadataFile(),
  'components.yaml': formatYamlDocuments([deploymentOf(name, { version })]),
});

/** One namespace of CAPIProviders. The test plays the Deployment controller. */
export class ProviderWorld {
  static async create(sandbox) {
    return Object.assign(new ProviderWorld(), {
      sandbox,
      client: sandbox.client,
      namespace: await sandbox.namespace(),
    });
  }

  ref(name) {
    return { namespace: this.namespace, name };
  }

  /** Puts a release where the default selector of `provider` finds it. */
  release(
    name,
    version,
    {
      objects = [deploymentOf(name, { version })],
      components = formatYamlDocuments(objects),
      metadata = metadataFile(),
    } = {},
  ) {
    const labels = { release: name, 'provider.cluster.x-k8s.io/version': version };
    return this.client.apply(ConfigMap, {
      metadata: { ...this.ref(`${name}-${version}`), labels },
      data: { metadata, components },
    });
  }

  provider(name, spec = {}) {
    const fetchConfig = { selector: { matchLabels: { release: name } } };
    return this.client.create(CAPIProvider, {
      metadata: this.ref(name),
      spec: { type: 'addon', fetchConfig, ...spec },
    });
  }

  async core(version = 'v1.13.3', spec = {}) {
    await this.release('cluster-api', version);
    await this.provider('cluster-api', { type: 'core', ...spec });
    await this.installed('cluster-api', version);
    await this.available('cluster-api');
    await this.condition('cluster-api', 'Ready', { status: 'True' });
  }

  change(name, spec) {
    return this.client.patch(CAPIProvider, this.ref(name), { spec });
  }

  get(name) {
    return this.client.find(CAPIProvider, this.ref(name));
  }

  /** The provider, once it matches. */
  until(name, expected) {
    return this.sandbox.eventually(async () => {
      const provider = await this.get(name);
      expect(provider).toMatchObject(expected);
      return provider;
    });
  }

  installed(name, version = 'v1.0.0') {
    return this.sandbox.eventually(async () => {
      const provider = await this.get(name);
      expect(provider.status).toMatchObject({
        phase: 'Ready',
        installedVersion: version,
        observedGeneration: provider.metadata.generation,
      });
      return provider;
    });
  }

  condition(name, type, expected) {
    return this.sandbox.eventually(async () => {
      const provider = await this.get(name);
      expect(findCondition(provider.status.conditions, type)).toMatchObject(expected);
      return provider;
    });
  }

  refused(name, type, reason, text = '') {
    return this.condition(name, type, { status: 'False', reason, message: expect.stringContaining(text) });
  }

  event(name, reason) {
    return this.sandbox.eventually(async () => {
      const events = await this.client.list(Event, { namespace: this.namespace });
      return events.find((event) => event.involvedObject.name === name && event.reason === reason) ?? false;
    });
  }

  async secret(name) {
    return decodeSecretData(await this.client.get(Secret, this.ref(name)));
  }

  /** A provider's objects, anywhere in the cluster, but for its CRDs. */
  async labelled(label) {
    const labels = { matchLabels: { [LABEL]: label } };
    return (await Promise.all(USUAL_KINDS.map((kind) => this.client.list(kind, { labels })))).flat();
  }

  deployment(name) {
    return this.client.find(Deployment, this.ref(name));
  }

  async container(name) {
    return (await this.deployment(name)).spec.template.spec.containers[0];
  }

  runs(name, expected) {
    return this.sandbox.eventually(async () => expect(await this.container(name)).toMatchObject(expected));
  }

  available(name, status = 'True') {
    const reason = status === 'True' ? 'MinimumReplicasAvailable' : 'MinimumReplicasUnavailable';
    const conditions = [{ type: 'Available', status, reason }];
    return this.client.patch(Deployment, { ...this.ref(name), subresource: 'status' }, { status: { conditions } });
  }

  async remove(name) {
    await this.client.delete(CAPIProvider, this.ref(name));
    await this.sandbox.eventually(async () => !(await this.get(name)));
  }
}
