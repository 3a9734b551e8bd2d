import type { Sandbox, ServiceContext, Services } from '@pentad/sandbox';
import type { Draft, Kind, KubeObject, ObjectRef } from '@pentad/shared-runtime';

/** Where one object lives: a management cluster, a namespace of its own, and its name. */
export interface Site<Started extends Services = Services> {
  sandbox: Sandbox;
  services: Started;
  namespace: string;
  name: string;
}

/** One kind that owns something outside. */
export interface Subject<Started extends Services = Services> {
  kind: Kind;
  /** Tells two subjects of one kind apart. */
  variant?: string;
  /**
   * Applies the object and all that it needs, as from Git. The same call on the second cluster makes its namesake, so
   * what it names outside must follow from the namespace and the name.
   */
  create(site: Site<Started>): Promise<unknown>;
  /** Stores a renamed copy of the object, with whatever it needs to be worked on. By default the copy alone. */
  copy?(site: Site<Started>, copy: Draft<KubeObject>): Promise<unknown>;
  /** Deletes the object as a user would, such as through its Cluster. By default it is deleted itself. */
  remove?(site: Site<Started>): Promise<unknown>;
  /** Edits the object so that something changes outside. */
  change(site: Site<Started>): Promise<unknown>;
  /** How many things `change` makes, if it makes them one after another. */
  adds?: number;
  /**
   * One line for each thing that exists for this site outside the object, states and keys included. A line must differ
   * once its thing has been changed or made again.
   */
  outside(site: Site<Started>): string[] | Promise<string[]>;
  /** Whether an operation is under way outside, which may change nothing for a long while. */
  isChanging?(site: Site<Started>): boolean;
  /** All that its clean-up needs. */
  refersTo(site: Site<Started>): { kind: Kind; ref: ObjectRef }[];
  /** By default, `Ready` True is `ready`, and `Ready` False with one of the plan's `stops` is `stopped`. */
  stateOf?(site: Site<Started>): Promise<'ready' | 'stopped' | 'busy'>;
  /** Where the controller stops for a person: checks what it says, and does what that advises. */
  afterRollback?(site: Site<Started>): Promise<unknown>;
  afterNamespaceDeletion?(site: Site<Started>): Promise<unknown>;
  /** False for a kind that deletes nothing outside the cluster, which the protect annotation would hold up. */
  protectable?: boolean;
}

/** What `packages/<name>/sandbox/accidents.ts` exports as `accidents`. */
export interface AccidentPlan<Started extends Services = Services> {
  subjects: Subject<Started>[];
  /** What a backup of a namespace holds beside Secrets and ConfigMaps, with owners after what they own. */
  kinds: Kind[];
  /** The reasons with which an object is refused, or waits for a person or for a Secret. */
  stops: string[];
  /** What a controller may make again before a restore brings it, since that loses nothing. */
  remade?(object: KubeObject): boolean;
  /** For the controllers. */
  args?: string[];
  /** Makes a new namespace usable, before anything is applied or restored there. */
  prepare?(site: Site<Started>): Promise<unknown>;
  /** The second cluster's services, which must reach the same outside. By default the first cluster's. */
  startSecond?(context: ServiceContext, first: Started): Promise<Started>;
}
