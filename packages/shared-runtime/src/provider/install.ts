import type { V1EnvVar, V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import type { Wire } from '../api/builtin.ts';
import type { JsonObject } from '../base/json.ts';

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

/** A program that is copied out of its makers' image. */
export interface ImageProgram {
  /** Its name in /usr/local/bin. The setting `PENTAD_<NAME>_IMAGE` replaces `image`. */
  name: string;
  image: string;
  path: string;
}

/** An image that is released with the controller's, for Pods that the controller starts. */
export interface CompanionImage {
  /** The bundle that it runs, `dist/<entry>.mjs`. The image is `<package>-<entry>`, the chart value `<entry>.image`. */
  entry: string;
  /** Must have Node 24. The setting `PENTAD_<ENTRY>_BASE_IMAGE` replaces it. */
  base: string;
  programs?: ImageProgram[];
  /** The environment variable in which the controller gets the image's reference. */
  env: string;
}

/**
 * How a provider is deployed. Its chart, its clusterctl components and the sandbox all derive from this.
 *
 * Any text may hold a clusterctl variable with a default, `${NAME:=default}`: the chart gets the default.
 * Ports, probes and the Pod's grace period follow from the defaults of the provider's flags.
 */
export interface Installation {
  namespace: string;
  /** Starts the names of its roles, Services and webhook objects. */
  prefix: string;
  deployment: string;
  serviceAccount: string;
  /** The Deployment's selector, which an upgrade cannot change. */
  selector: Record<string, string>;
  /** One more label of the selector, whose value is the name of the Helm release (`prefix` in the components). */
  releaseLabel?: string;
  /** Arguments beyond those for leader election and the listeners. */
  args?: string[];
  /** Beyond `POD_NAME` and `POD_NAMESPACE`. */
  env?: Wire<V1EnvVar>[];
  podLabels?: Record<string, string>;
  serviceAccountLabels?: Record<string, string>;
  serviceAccountAnnotations?: Record<string, string>;
  volumes?: Wire<V1Volume>[];
  volumeMounts?: Wire<V1VolumeMount>[];
  images?: CompanionImage[];
  /** Where the clusterctl components differ from the chart, from which they are rendered. */
  components?: { namespace?: string; values?: JsonObject };
}
