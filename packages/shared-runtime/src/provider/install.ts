/** The Cluster API contracts: the sets of fields that core reads on a provider's objects. */
export type Contract = 'v1beta1' | 'v1beta2';

export interface ReleaseSeries {
  major: number;
  minor: number;
  contract: Contract;
}

/** How clusterctl knows a provider. */
export interface ClusterctlIdentity {
  type: 'BootstrapProvider' | 'ControlPlaneProvider' | 'InfrastructureProvider' | 'AddonProvider';
  name: string;
  contract: Contract;
  /** The series of the program that this one replaces. clusterctl upgrades only from a series that is listed. */
  predecessorSeries?: ReleaseSeries[];
}

/** How a provider is deployed. Its chart, its clusterctl components and the sandbox all derive from this. */
export interface Installation {
  namespace: string;
  /** Starts the names of its roles, Services and webhook objects. */
  prefix: string;
  deployment: string;
  serviceAccount: string;
  /** The Deployment's selector, which an upgrade cannot change. */
  selector: Record<string, string>;
  /** Arguments beyond those for leader election and the listeners. */
  args?: string[];
}
