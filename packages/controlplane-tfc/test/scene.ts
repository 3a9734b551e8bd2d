import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@jest/globals';
import {
  controllerReference,
  decodeSecretData,
  Event,
  findCondition,
  ownerReference,
  Secret,
} from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { MODULES } from '../sandbox/example.ts';
import { setup } from '../sandbox/setup.ts';
import { TFCManagedControlPlane, TFCManagedMachinePool } from '../src/api/resources.ts';
import { pack } from '../src/module/archive.ts';

export const PROVIDER = 'controlplane-tfc';
const QUICK = ['--poll-interval=400ms', '--retry-interval=600ms'];

/** A namespace with a simulator and a controller, in which the test plays Cluster API core. */
export async function stage(sandbox, { args = [], launch = true } = {}) {
  const namespace = await sandbox.namespace({ core: false });
  const services = await sandbox.startServices(setup, { namespace });
  Object.assign(services.simulator.delays, { uploadMs: 20, outputsMs: 20, statusMs: 0 });
  const self = {
    sandbox,
    namespace,
    simulator: services.simulator,
    async launch(options) {
      self.controller = await sandbox.launch(PROVIDER, { namespace, services, args: [...QUICK, ...args], ...options });
    },
    controlPlane: (name, options) => new Scene(self, TFCManagedControlPlane, name).create(options),
    pool: (name, options) => new Scene(self, TFCManagedMachinePool, name).create(options),
  };
  if (launch) await self.launch();
  return self;
}

/** One object, with a Cluster, a workspace, a token and a copy of the example module of its own. */
class Scene {
  constructor(stage, kind, name) {
    Object.assign(this, { stage, kind, name, simulator: stage.simulator, client: stage.sandbox.client });
    this.ref = this.refTo(name);
    this.isPool = kind === TFCManagedMachinePool;
  }

  async create({ spec, settings, workspace, tokenKind = 'user', token, cluster, owner, metadata, before } = {}) {
    const { name, client } = this;
    this.workspace = workspace ?? this.simulator.addWorkspace(name, settings);
    this.token = token ?? this.simulator.addToken(tokenKind);
    await this.setSecret(`${name}-token`, { token: ` ${this.token}\n` });
    this.module = path.join(this.stage.sandbox.directory(), 'module');
    mkdirSync(this.module);
    this.editModule((text) => text);
    this.clusterName = cluster?.name ?? name;
    const reference = { apiGroup: this.kind.group, kind: this.kind.kind, name };
    const parent = await client.apply(Cluster, {
      metadata: this.refTo(this.clusterName),
      spec: { paused: false, ...(!this.isPool && { controlPlaneRef: reference }), ...cluster?.spec },
    });
    this.owners = [ownerReference(parent)];
    if (this.isPool) {
      const status = { initialization: { controlPlaneInitialized: cluster?.initialized ?? true } };
      await client.patch(Cluster, { ...parent.metadata, subresource: 'status' }, { status });
      const machinePool = await client.create(MachinePool, {
        metadata: { ...this.ref, annotations: owner?.annotations },
        spec: { clusterName: this.clusterName, replicas: 2, template: { spec: { infrastructureRef: reference } } },
      });
      this.owners = [controllerReference(machinePool)];
    }
    await before?.(this);
    await client.create(this.kind, {
      metadata: {
        ...this.ref,
        labels: { 'cluster.x-k8s.io/cluster-name': this.clusterName },
        ownerReferences: this.owners,
        ...metadata,
      },
      spec: {
        organization: this.simulator.organization,
        workspace: this.workspace.name,
        token: { secretKeyRef: { name: `${name}-token`, key: 'token' } },
        module: { source: this.module },
        autoApply: true,
        ...(!this.isPool && { version: '1.33' }),
        ...spec,
      },
    });
    return this;
  }

  /** Matches this object's requests to a route. */
  sends(route) {
    return (request) => request.route === route && request.authorization === `Bearer ${this.token}`;
  }

  refTo(name) {
    return { namespace: this.stage.namespace, name };
  }

  editModule(edit) {
    const text = readFileSync(path.join(MODULES, this.isPool ? 'local-pool' : 'local-cluster', 'main.tf'), 'utf8');
    writeFileSync(path.join(this.module, 'main.tf'), edit(text));
  }

  setSecret(name, stringData) {
    return this.client.apply(Secret, { metadata: this.refTo(name), stringData });
  }

  get() {
    return this.client.get(this.kind, this.ref);
  }

  change(spec) {
    return this.client.patch(this.kind, this.ref, { spec });
  }

  annotate(annotations) {
    return this.client.patch(this.kind, this.ref, { metadata: { annotations } });
  }

  /** Brings a reconcile, as a resync would. */
  nudge() {
    return this.annotate({ nudged: String(performance.now()) });
  }

  async adopt() {
    return this.annotate({ 'pentad/adopt': (await this.get()).metadata.uid });
  }

  setStatus(status) {
    return this.client.patch(this.kind, { ...this.ref, subresource: 'status' }, { status });
  }

  pause(paused) {
    return this.client.patch(Cluster, this.refTo(this.clusterName), { spec: { paused } });
  }

  event(reason) {
    return this.eventually(async () => {
      const events = await this.client.list(Event, { namespace: this.stage.namespace });
      return events.find((each) => each.involvedObject.name === this.name && each.reason === reason) ?? false;
    });
  }

  /** Runs these files in the workspace, as a person or another controller would. */
  runFiles(files, { id, message = 'by hand', configurationID, autoApply } = {}) {
    const { workspace } = this;
    const [[name, text]] = Object.entries(files);
    const archive = pack({ directory: '', name, text });
    const ticket = randomUUID();
    const configuration = { id: configurationID ?? `cv-${ticket}`, ticket, workspace, status: 'uploaded', archive };
    workspace.configurations.push(configuration);
    const run = Object.assign(this.simulator.rerun({ configuration }, { autoApply }), { message }, id && { id });
    workspace.lockedBy.id = workspace.currentRun.id;
    return run;
  }

  delete() {
    return this.client.delete(this.kind, this.ref);
  }

  /** As clusterctl does: a copy with a new UID and no status, and its Secret. `meanwhile` runs while it is paused. */
  async move(meanwhile) {
    const { client, kind } = this;
    await this.pause(true);
    const { metadata, spec } = await this.has({
      status: { conditions: expect.arrayContaining([expect.objectContaining({ reason: 'Paused' })]) },
    });
    const secret = this.refTo(`${this.clusterName}-kubeconfig`);
    const giveSecretTo = (ownerReferences) =>
      this.isPool || client.patch(Secret, secret, { metadata: { ownerReferences } });
    await giveSecretTo(null);
    await client.patch(kind, this.ref, { metadata: { finalizers: null } });
    await this.delete();
    const copy = { metadata: { ...metadata, uid: undefined, resourceVersion: undefined }, spec };
    await giveSecretTo([controllerReference(await client.create(kind, copy))]);
    await meanwhile?.();
    await this.pause(false);
  }

  eventually(check) {
    return this.stage.sandbox.eventually(check);
  }

  /** Waits until `Ready` has this reason, and returns the object. */
  shows(reason, message = '') {
    return this.eventually(async () => {
      const object = await this.get();
      expect(findCondition(object.status?.conditions, 'Ready')).toMatchObject({
        reason,
        message: expect.stringMatching(message),
      });
      return object;
    });
  }

  has(fields) {
    return this.eventually(async () => {
      const object = await this.get();
      expect(object).toMatchObject(fields);
      return object;
    });
  }

  gone() {
    return this.eventually(async () => expect(await this.client.find(this.kind, this.ref)).toBeUndefined());
  }

  /** Each run as `status`, or `destroy status`. */
  get runs() {
    return this.workspace.runs.map(({ isDestroy, status }) => (isDestroy ? `destroy ${status}` : status));
  }

  runsAre(...runs) {
    return this.eventually(() => expect(this.runs).toEqual(runs));
  }

  async decide(decision) {
    this.simulator.decide(await this.eventually(() => this.workspace.runs.find(({ gate }) => gate) ?? false), decision);
  }

  async kubeconfig(name = this.clusterName) {
    return decodeSecretData(await this.client.get(Secret, this.refTo(`${name}-kubeconfig`))).value;
  }

  /** All that users and log readers can see. */
  async visibleText() {
    const events = await this.client.list(Event, { namespace: this.stage.namespace });
    return JSON.stringify([await this.get(), events]) + this.stage.controller.output;
  }
}
