import { describe, expect, it } from '@jest/globals';
import { formatBundle, formatContract, parseContract, TalosError } from '../../src/talos/index.ts';
import { baseAt, bundle, render } from './configs.ts';
import { documentsOf, generateConfig, patchConfig, validateConfig } from './talosctl.ts';

const base64 = (text) => Buffer.from(text).toString('base64');
const aescbc = { ...bundle, secrets: { bootstraptoken: 'abcdef.0123456789abcdef', aescbcencryptionsecret: 'YQ==' } };

describe('generated configs', () => {
  const versions = ['v0.14', ...Array.from({ length: 13 }, (_, minor) => `v1.${minor}`)];
  const roles = ['controlplane', 'worker'];

  it.each(versions.flatMap((version) => roles.map((type) => [version, type])))(
    'equal those of talosctl at %s for a %s',
    async (version, type) => {
      const secrets = versions.indexOf(version) < versions.indexOf('v1.3') ? aescbc : bundle;
      const theirs = await generateConfig({ bundle: formatBundle(secrets), version, type });
      expect(render(baseAt(version, { type, bundle: secrets })).documents).toEqual(documentsOf(theirs));
    },
  );

  it.each(['controlplane', 'init', 'worker'])('pass validation as %s', async (type) => {
    expect(await validateConfig(render(baseAt('v1.12', { type })).text)).toContain('is valid');
  });

  it('differ between init and controlplane in the type alone', () => {
    expect(render(baseAt('v1.12', { type: 'init' })).text).toBe(
      render(baseAt('v1.12')).text.replace('type: controlplane', 'type: init'),
    );
  });

  it.each(['2001:db8::1', '[2001:db8::1]'])('take the endpoint %s, a domain and subnets', async (host) => {
    const network = { dnsDomain: 'corp.example', podSubnets: ['fd00::/56'], serviceSubnets: ['fd01::/112'] };
    const generated = await generateConfig({
      bundle: formatBundle(bundle),
      version: 'v1.11',
      type: 'controlplane',
      endpoint: 'https://[2001:db8::1]:443',
    });
    const theirs = await patchConfig(generated, [JSON.stringify({ cluster: { network } })]);
    expect(render(baseAt('v1.11', { endpoint: { host, port: 443 }, ...network })).documents).toEqual(
      documentsOf(theirs),
    );
  });

  it.each(roles)('at 1.13 are those of 1.12 less the empty network, for a %s', (type) => {
    const { documents, main } = render(baseAt('v1.12', { type }));
    delete main.machine.network;
    expect(render(baseAt('v1.13', { type })).documents).toEqual(documents);
  });

  it('have the newest layout, with a warning, at a version that is newer still', () => {
    const { text, warnings } = render(baseAt('v1.40'));
    expect(text).toBe(render(baseAt('v1.14')).text);
    expect(warnings).toEqual([expect.stringMatching(/v1\.40 is newer.*v1\.14/)]);
  });
});

describe('the layout of 1.14', () => {
  const { certs } = bundle;
  const summary = (config) => config.documents.slice(1).map(({ kind }) => kind.replace(/Config$/, ''));
  const shared = `DiscoveryService DiscoveryIdentity Resolver Volume FilesystemTrim SecurityProfile Hostname KubeCluster
    KubeNode Kubelet KubeNetwork KubeAPIServerCA KubePrism`.split(/\s+/);
  const controlPlaneOnly = `KubeAggregatorCA KubeAdmissionControl KubeAuditPolicy KubeAuthentication KubeAuthorizer
    KubeAuthorizer KubeEtcdEncryption KubeServiceAccount KubeAPIServer KubeControllerManager KubeScheduler KubeProxy
    KubeFlannelCNI KubeCoreDNS`.split(/\s+/);

  it('gives a worker the shared documents and no private key', () => {
    const worker = render(baseAt('v1.14', { type: 'worker' }));
    expect(summary(worker)).toEqual(shared);
    expect(worker.main).toEqual({
      ...{ version: 'v1alpha1', debug: false, persist: true },
      machine: {
        ...{ type: 'worker', token: bundle.trustdinfo.token, ca: { crt: base64(certs.os.crt), key: '' } },
        ...{ certSANs: [], features: { diskQuotaSupport: true } },
      },
      cluster: { token: bundle.secrets.bootstraptoken },
    });
    expect(worker.ofKind('KubeAPIServerCAConfig').acceptedCAs).toEqual([certs.k8s.crt]);
    expect(Object.keys(worker.ofKind('KubeNodeConfig'))).toEqual(['apiVersion', 'kind', 'nodeIP']);
    expect(worker.text).not.toContain('PRIVATE KEY');
    expect(worker.warnings).toEqual([]);
  });

  it('moves what the main document held at 1.13 into documents of its own', () => {
    const { machine, cluster } = render(baseAt('v1.13')).main;
    const config = render(baseAt('v1.14'));
    const role = 'node-role.kubernetes.io/control-plane';
    const keys = [{ name: 'key2', secret: cluster.secretboxEncryptionSecret }];
    const conditions = [{ path: '/livez' }, { path: '/readyz' }, { path: '/healthz' }];
    expect(summary(config)).toEqual([...shared, ...controlPlaneOnly]);
    expect(config.main.cluster).toEqual({ token: cluster.token, etcd: cluster.etcd });
    expect(config.warnings).toEqual([]);
    expect(config.documents.slice(1)).toEqual(
      [
        { name: 'default', endpoint: 'https://discovery.talos.dev/' },
        { clusterID: cluster.id, clusterSecret: cluster.secret },
        { hostDNS: machine.features.hostDNS },
        { name: 'EPHEMERAL', mount: { secure: true } },
        { interval: '168h0m0s' },
        { workloadIsolation: true },
        { auto: 'stable' },
        { clusterName: 'demo', endpoint: cluster.controlPlane.endpoint },
        { nodeIP: {}, labels: { [role]: '', ...machine.nodeLabels }, taints: { [role]: 'NoSchedule' } },
        { image: machine.kubelet.image, config: {}, defaultRuntimeSeccompProfileEnabled: true },
        cluster.network,
        { issuingCA: { cert: certs.k8s.crt, key: certs.k8s.key } },
        { port: machine.features.kubePrism.port },
        { issuingCA: { cert: certs.k8saggregator.crt, key: certs.k8saggregator.key } },
        cluster.apiServer.admissionControl[0],
        { configuration: cluster.apiServer.auditPolicy },
        { configuration: { anonymous: { enabled: true, conditions }, jwt: [] } },
        { name: 'node', type: 'Node' },
        { name: 'rbac', type: 'RBAC' },
        { config: { resources: [{ providers: [{ secretbox: { keys } }], resources: ['secrets'] }] } },
        { issuer: { privateKey: certs.k8sserviceaccount.key, issuerURL: cluster.controlPlane.endpoint } },
        { image: cluster.apiServer.image },
        cluster.controllerManager,
        { ...cluster.scheduler, config: {} },
        { ...cluster.proxy, config: {} },
        { backendType: 'vxlan', backendPort: 4789 },
        { enabled: true },
      ].map((fields) => ({ apiVersion: 'v1alpha1', kind: expect.any(String), ...fields })),
    );
  });
});

describe('the encryption key', () => {
  it.each([
    ['aescbc', 'v1.12', aescbc],
    ['secretbox', 'v1.2', bundle],
  ])('of a bundle with only %s survives at %s, where talosctl drops it', async (cipher, version, secrets) => {
    const theirs = await generateConfig({ bundle: formatBundle(secrets), version, type: 'controlplane' });
    const expected = documentsOf(theirs);
    expect(theirs).not.toMatch(/EncryptionSecret: [^"]/);
    expected[0].cluster[`${cipher}EncryptionSecret`] = secrets.secrets[`${cipher}encryptionsecret`];
    expect(render(baseAt(version, { bundle: secrets })).documents).toEqual(expected);
  });

  it('of an aescbc bundle survives at 1.14', () => {
    const { config } = render(baseAt('v1.14', { bundle: aescbc })).ofKind('KubeEtcdEncryptionConfig');
    expect(config.resources[0].providers).toEqual([{ aescbc: { keys: [{ name: 'key1', secret: 'YQ==' }] } }]);
  });
});

describe('a Talos version', () => {
  it.each([
    ['1.11.3', 'v1.11'],
    ['v1.12.0-alpha.1', 'v1.12'],
    ['', 'v1.13'],
  ])('"%s" means %s', (version, contract) => expect(formatContract(parseContract(version))).toBe(contract));

  it.each(['v1', 'v1.12-alpha', 'latest'])('"%s" is refused', (version) => {
    expect(() => parseContract(version)).toThrow(TalosError);
  });
});
