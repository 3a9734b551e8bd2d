import { standInCrd, type ProviderSetup } from '@pentad/sandbox';
import { defineKind } from '@pentad/shared-runtime';
import { contractLabels } from '@pentad/shared-runtime/cluster-api';

const apiVersion = 'infrastructure.cluster.x-k8s.io/v1beta2';

/** The example's infrastructure, which nothing reconciles: the demo sets its status. */
export const ExampleCluster = defineKind({ apiVersion, kind: 'ExampleCluster', plural: 'exampleclusters' });
export const ExampleMachine = defineKind({ apiVersion, kind: 'ExampleMachine', plural: 'examplemachines' });

export const setup: ProviderSetup = {
  crds: () => [ExampleCluster, ExampleMachine].map((kind) => standInCrd(kind, contractLabels({ v1beta2: 'v1beta2' }))),
};
