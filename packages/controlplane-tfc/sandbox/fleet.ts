import path from 'node:path';
import { createHeld } from '@pentad/sandbox';
import { Secret, type Client, type Kind } from '@pentad/shared-runtime';
import { Cluster, MachinePool, type ContractReference } from '@pentad/shared-runtime/cluster-api';
import type { TfcSimulator } from '@pentad/simulator-tfc';
import { GO_PROVIDER_TOKEN } from '../src/api/names.ts';
import { TFCManagedControlPlane, TFCManagedMachinePool } from '../src/api/resources.ts';
import type { WorkspaceSpec } from '../src/api/workspace.ts';
import { MODULES } from './example.ts';

/** Managed clusters in one namespace, for the soak and the benchmark. All objects of one share its name. */
export class Fleet {
  readonly #client: Client;
  readonly #simulator: TfcSimulator;
  readonly #namespace: string;

  constructor(client: Client, simulator: TfcSimulator, namespace: string) {
    this.#client = client;
    this.#simulator = simulator;
    this.#namespace = namespace;
  }

  async addCluster(name: string, infrastructure?: Kind): Promise<void> {
    const metadata = { namespace: this.#namespace, name };
    const stringData = { [GO_PROVIDER_TOKEN.key]: this.#simulator.token };
    await this.#client.apply(Secret, { metadata: { ...metadata, name: GO_PROVIDER_TOKEN.name }, stringData });
    await this.#client.create(TFCManagedControlPlane, {
      metadata,
      spec: { ...this.#spec(name, 'cluster'), version: '1.0' },
    });
    await createHeld(this.#client, Cluster, {
      metadata,
      spec: {
        controlPlaneRef: referenceTo(TFCManagedControlPlane, name),
        infrastructureRef: infrastructure && referenceTo(infrastructure, name),
      },
    });
  }

  async addPool(name: string): Promise<void> {
    const metadata = { namespace: this.#namespace, name };
    const infrastructureRef = referenceTo(TFCManagedMachinePool, name);
    const template = { spec: { clusterName: name, bootstrap: { dataSecretName: '' }, infrastructureRef } };
    await this.#client.create(TFCManagedMachinePool, { metadata, spec: this.#spec(name, 'pool') });
    await createHeld(this.#client, MachinePool, { metadata, spec: { clusterName: name, replicas: 1, template } });
  }

  #spec(name: string, role: 'cluster' | 'pool'): WorkspaceSpec {
    return {
      organization: this.#simulator.organization,
      workspace: this.#simulator.addWorkspace(`${name}-${role}`).name,
      token: { secretKeyRef: GO_PROVIDER_TOKEN },
      module: { source: path.join(MODULES, `local-${role}`) },
      autoApply: true,
    };
  }
}

function referenceTo({ group, kind }: Kind, name: string): ContractReference {
  return { apiGroup: group, kind, name };
}
