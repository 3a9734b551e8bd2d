import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@jest/globals';
import { BRIEF_CLI, run } from '@pentad/sandbox';
import {
  controllerReference,
  decodeSecretData,
  encodeSecretData,
  Event,
  findCondition,
  Secret,
} from '@pentad/shared-runtime';
import { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { parseAllDocuments } from 'yaml';
import { TalosConfig } from '../src/api/resources.ts';
import { parseBundle, parseClientConfig } from '../src/talos/index.ts';

export const PROVIDER = 'bootstrap-talos';
export const V1alpha3 = { ...TalosConfig, version: 'v1alpha3', apiVersion: `${TalosConfig.group}/v1alpha3` };
/** The last version whose bundle has no RSA key, which takes a second to make. */
export const QUICK = 'v1.6';

export const documents = (text) => parseAllDocuments(text).map((document) => document.toJS());
export const configRef = (name) => ({ apiGroup: TalosConfig.group, kind: 'TalosConfig', name });

/** One namespace, in which the test plays Cluster API core. */
export class World {
  static async create(sandbox, { launch = true } = {}) {
    const world = new World(sandbox, await sandbox.namespace({ core: false }));
    if (launch) await world.launch();
    return world;
  }

  constructor(sandbox, namespace) {
    this.sandbox = sandbox;
    this.client = sandbox.client;
    this.namespace = namespace;
  }

  async launch(options = {}) {
    return (this.controller = await this.sandbox.launch(PROVIDER, { namespace: this.namespace, ...options }));
  }

  ref(name, subresource) {
    return { namespace: this.namespace, name, subresource };
  }

  async cluster(name, { spec, annotations, provisioned = true } = {}) {
    const cluster = await this.client.create(Cluster, {
      metadata: { namespace: this.namespace, name, annotations },
      spec: { controlPlaneEndpoint: { host: '192.0.2.10', port: 6443 }, ...spec },
    });
    if (provisioned) await this.provision(name);
    return cluster;
  }

  provision(name) {
    const status = { initialization: { infrastructureProvisioned: true } };
    return this.client.patch(Cluster, this.ref(name, 'status'), { status });
  }

  annotate(kind, name, annotations) {
    return this.client.patch(kind, this.ref(name), { metadata: { annotations } });
  }

  /** A Machine, and a TalosConfig of the same name that it owns. */
  async machine(name, spec, { cluster = 'c', machine, labels, ...config } = {}) {
    const isControlPlane = ['controlplane', 'init'].includes(spec.generateType);
    const owner = await this.client.create(Machine, {
      metadata: {
        namespace: this.namespace,
        name,
        labels: { ...(isControlPlane && { 'cluster.x-k8s.io/control-plane': '' }), ...labels },
      },
      spec: { clusterName: cluster, version: 'v1.34.3', bootstrap: { configRef: configRef(name) }, ...machine },
    });
    return this.config(name, spec, { owner, ...config });
  }

  pool(name, config, version = 'v1.34.3') {
    return this.client.create(MachinePool, {
      metadata: { namespace: this.namespace, name },
      spec: {
        clusterName: 'c',
        template: { spec: { clusterName: 'c', version, bootstrap: { configRef: configRef(config) } } },
      },
    });
  }

  /** Admission lets a `restored` config in, whatever is wrong with it. */
  config(name, spec, { owner, annotations, finalizers, restored, kind = TalosConfig } = {}) {
    const labels = restored && { 'velero.io/restore-name': 'test' };
    const ownerReferences = owner && [controllerReference(owner)];
    return this.client.create(kind, {
      metadata: { namespace: this.namespace, name, labels, annotations, finalizers, ownerReferences },
      spec: { talosVersion: QUICK, ...spec },
    });
  }

  address(machine, ...addresses) {
    const status = { addresses: addresses.map((address) => ({ type: 'InternalIP', address })) };
    return this.client.patch(Machine, this.ref(machine, 'status'), { status });
  }

  addSecret(name, data, metadata) {
    return this.client.create(Secret, {
      metadata: { namespace: this.namespace, name, ...metadata },
      data: encodeSecretData(data),
    });
  }

  async secret(name) {
    return decodeSecretData(await this.client.get(Secret, this.ref(name)));
  }

  async secretNames() {
    return (await this.client.list(Secret, { namespace: this.namespace })).map(({ metadata }) => metadata.name);
  }

  /** Waits until a condition matches, and returns the config. */
  shows(name, wanted, type = 'Ready') {
    return this.sandbox.eventually(async () => {
      const config = await this.client.get(TalosConfig, this.ref(name));
      expect(findCondition(config.status?.conditions, type)).toMatchObject(wanted);
      return config;
    });
  }

  /** Waits for the machine config, and returns its text. */
  async data(name) {
    const { status } = await this.shows(name, { status: 'True' });
    return (await this.secret(status.dataSecretName)).value;
  }

  /** Waits until the client config passes `check`, and returns it. */
  clientConfig(check = () => undefined) {
    return this.sandbox.eventually(async () => {
      const parsed = parseClientConfig((await this.secret('c-talosconfig')).talosconfig);
      expect(parsed).toBeDefined();
      check(parsed);
      return parsed;
    });
  }

  event(reason) {
    return this.sandbox.eventually(async () => {
      const events = await this.client.list(Event, { namespace: this.namespace });
      return events.find((event) => event.reason === reason) ?? false;
    });
  }

  async validate(text) {
    const directory = this.sandbox.directory();
    const file = path.join(directory, 'config.yaml');
    writeFileSync(file, text);
    const result = await run('talosctl', ['validate', '--mode=cloud', `--config=${file}`], {
      env: { ...BRIEF_CLI, HOME: directory },
    });
    expect(result).toMatchObject({ code: 0 });
  }

  async expectOneBundle(machines) {
    const texts = await Promise.all(machines.map((name) => this.data(name)));
    const bundle = parseBundle(await this.secret('c-talos'));
    expect(new Set(texts.map((text) => documents(text)[0].machine.token))).toEqual(new Set([bundle.trustdinfo.token]));
    expect((await this.secret('c-ca'))['tls.crt']).toBe(bundle.certs.k8s.crt);
    await this.clientConfig(({ credentials }) => expect(credentials.ca).toBe(bundle.certs.os.crt));
    await this.validate(texts[0]);
  }

  writes() {
    return this.sandbox.audit.writes({ namespace: this.namespace, user: this.controller.user });
  }

  /** Waits until the controller has made this many more runs. */
  async runs(count) {
    const total = () => this.controller.metric('controller_runtime_reconcile_total');
    const start = await total();
    await this.sandbox.eventually(async () => (await total()) >= start + count);
  }
}
