import { randomBytes } from 'node:crypto';
import { expect } from '@jest/globals';
import { encodeSecretData, Event, Secret } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { ManagementCluster } from '@pentad/simulator-rancher';

export const PROVIDER = 'turtles-rancher';
export const C = 'cluster-api.cattle.io/';
export const AUTO_IMPORT = `${C}rancher-auto-import`;
export const FINALIZER = 'capicluster.turtles.cattle.io';

const unique = (stem) => `${stem}-${randomBytes(3).toString('hex')}`;

/** Waits for this many more runs of one of the controllers. It needs a short `--sync-period`. */
export async function moreRuns(sandbox, controller, name, count) {
  const runs = () => controller.metric('controller_runtime_reconcile_total', { controller: name });
  const target = (await runs()) + count;
  await sandbox.eventually(async () => (await runs()) >= target);
}

/** One namespace of Clusters, in which the test plays Cluster API core. */
export class ImportWorld {
  static async create(parts) {
    return Object.assign(new ImportWorld(), parts, { namespace: await parts.sandbox.namespace({ core: false }) });
  }

  /** With no resync, so that only watches can drive it. */
  async launch({ args = [], ...options } = {}) {
    const all = ['--sync-period=0', ...(this.args ?? []), ...args];
    this.controller = await this.sandbox.launch(PROVIDER, { namespace: this.namespace, ...options, args: all });
    return this.controller;
  }

  ref(name) {
    return { namespace: this.namespace, name };
  }

  async cluster(name, { labels = { [AUTO_IMPORT]: 'true' }, up = true, login = {}, ...metadata } = {}) {
    if (login) await this.kubeconfig(name, login);
    const cluster = await this.sandbox.client.create(Cluster, { metadata: { ...this.ref(name), labels, ...metadata } });
    if (up) await this.controlPlane(name, 'True');
    return cluster;
  }

  kubeconfig(name, login) {
    const data = encodeSecretData({ value: this.workload.kubeconfigText(login) });
    return this.sandbox.client.apply(Secret, { metadata: this.ref(`${name}-kubeconfig`), data });
  }

  /** An account of its own in the workload cluster, so that the audit log shows what was done for one Cluster. */
  async account() {
    const metadata = { namespace: 'default', name: unique('importer') };
    const rbac = 'rbac.authorization.k8s.io';
    await this.workload.apply([
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      {
        apiVersion: `${rbac}/v1`,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'cluster-admin' },
        subjects: [{ kind: 'ServiceAccount', ...metadata }],
      },
    ]);
    return {
      user: `system:serviceaccount:default:${metadata.name}`,
      token: await this.workload.serviceAccountToken(metadata),
    };
  }

  controlPlane(name, status) {
    const conditions = [{ type: 'ControlPlaneAvailable', status }];
    return this.sandbox.client.patch(Cluster, { ...this.ref(name), subresource: 'status' }, { status: { conditions } });
  }

  get(name) {
    return this.sandbox.client.find(Cluster, this.ref(name));
  }

  patch(name, metadata) {
    return this.sandbox.client.patch(Cluster, this.ref(name), { metadata });
  }

  ownerLabels(name) {
    return { [`${C}owned`]: '', [`${C}capi-cluster-owner`]: name, [`${C}capi-cluster-owner-ns`]: this.namespace };
  }

  /** A record as the Go controller makes it. */
  async goRecord(name, { ready, annotations = { [`${C}fleet-namespace-migrated`]: 'cattle-fleet-system' } } = {}) {
    const { client } = this.sandbox;
    const record = await client.create(ManagementCluster, {
      metadata: { generateName: 'c-', labels: this.ownerLabels(name), annotations, finalizers: [FINALIZER] },
      spec: { displayName: name, description: 'typed into Rancher' },
    });
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    return ready ? client.patch(ManagementCluster, { ...record.metadata, subresource: 'status' }, { status }) : record;
  }

  async expectNoToken(name, record) {
    const said = JSON.stringify(await this.events(name)) + this.controller.output;
    const tokens = await this.rancher.tokensOf(record.metadata.name);
    expect(tokens).not.toEqual([]);
    for (const token of tokens) expect(said).not.toContain(token);
  }

  records(name) {
    return this.rancher.recordsOf(this.ref(name));
  }

  /** The Cluster's one record, once `check` accepts it. */
  record(name, check = () => undefined) {
    return this.sandbox.eventually(async () => {
      const records = await this.records(name);
      expect(records).toHaveLength(1);
      check(records[0]);
      return records[0];
    });
  }

  imported(name) {
    return this.record(name, ({ status }) =>
      expect(status.conditions).toContainEqual({ type: 'Ready', status: 'True' }),
    );
  }

  async remove(name) {
    await this.sandbox.client.delete(Cluster, this.ref(name));
    await this.gone(name);
  }

  gone(name) {
    return this.sandbox.eventually(async () => !(await this.get(name)) && (await this.records(name)).length === 0);
  }

  marked(name) {
    return this.sandbox.eventually(
      async () =>
        (await this.get(name)).metadata.annotations?.imported === 'true' && (await this.records(name)).length === 0,
    );
  }

  async events(name) {
    const events = await this.sandbox.client.list(Event, { namespace: this.namespace });
    return events.filter(({ involvedObject }) => involvedObject.name === name);
  }

  event(name, reason, text = '') {
    return this.sandbox.eventually(
      async () =>
        (await this.events(name)).find((event) => event.reason === reason && event.message.includes(text)) ?? false,
    );
  }
}
