import type { Arm } from '../arm/arm.ts';
import { addressOf, type Address } from '../arm/id.ts';
import type { CallOptions, Submission } from '../arm/operation.ts';

export type Tags = Record<string, string>;

/** What the engine reads of any of the SDKs' models. */
export interface Model {
  id?: string;
  etag?: string;
  provisioningState?: string;
  tags?: Tags;
}

/** One call about one resource. */
export interface Call extends Address {
  id: string;
  arm: Arm;
  options: CallOptions;
}

export interface Calls<M extends Model> {
  get(call: Call): Promise<M>;
  put(call: Call, body: M): Submission<M>;
  delete(call: Call): Submission<unknown>;
}

/** All that the engine knows of one kind of Azure resource. */
export interface ResourceType<M extends Model = Model> extends Calls<M> {
  /** Such as `Microsoft.Network/virtualNetworks/subnets`. */
  armType: string;
  /** For messages. */
  noun: string;
  /** Names it in `longRunningOperationStates`. */
  serviceName: string;
  /** The condition that reports on it. */
  condition: string;
  /** Its tags say whose it is. For the others, the ledger does. */
  tagged?: boolean;
  /** Azure adds something that is needed, so it is read again after a write. */
  reread?: boolean;
  /** Clusters may race to create it, and the second write would replace the tags of the first. */
  contested?: boolean;
  /** The resource whose writes Azure takes only one at a time, if this is or belongs to one. */
  lane?(id: string): string;
  /** The IDs of the children that are written as part of it. */
  parts?(id: string, model: M): string[];
}

/** One resource of a plan. */
export interface Wanted<M extends Model = Model> {
  type: ResourceType<M>;
  id: string;
  /** The IDs of what must exist before it, and be deleted after it. Those outside the plan do not count. */
  needs: readonly string[];
  /** The IDs of the children that we want in it. */
  parts?: readonly string[];
  /** Without this it is only looked for. */
  create?(): M | Promise<M>;
  /** What to write, if it is not as it should be. */
  update?(live: M, ours: boolean): M | undefined;
  /** What to write when it has failed. By default what it is, which makes Azure try again. */
  repair?(live: M): M | Promise<M>;
  /** Whether it is ours, when neither its tags nor the ledger say so. */
  owns?(live: M): boolean;
  /** Whether it must stay for now, although it is ours. */
  shared?(live: M): boolean;
  /** What to write to take our parts out of one that is not ours to delete. */
  release?(live: M): M | undefined;
  /** Tags that others changed are put back. On other resources, only edits of the spec are passed on. */
  restoresTags?: boolean;
}

export function describe({ type, id }: Pick<Wanted, 'type' | 'id'>): string {
  return `${type.noun} ${addressOf(id).name}`;
}

interface Sdk<Context, Names extends string[], M> {
  get(context: Context, ...rest: [...Names, CallOptions]): Promise<M>;
  createOrUpdate(context: Context, ...rest: [...Names, M, CallOptions]): Submission<M>;
  $delete(context: Context, ...rest: [...Names, CallOptions]): Submission<unknown>;
}

type Client = 'compute' | 'network' | 'dns';

/** The calls for a resource that lies directly in a group. */
export function callsOf<C extends Client, M extends Model>(client: C, sdk: Sdk<Arm[C], [string, string], M>): Calls<M> {
  return {
    get: ({ arm, group, name, options }) => sdk.get(arm[client], group, name, options),
    put: ({ arm, group, name, options }, body) => sdk.createOrUpdate(arm[client], group, name, body, options),
    delete: ({ arm, group, name, options }) => sdk.$delete(arm[client], group, name, options),
  };
}

/** The calls for a resource that lies in another. */
export function childCallsOf<C extends Client, M extends Model>(
  client: C,
  sdk: Sdk<Arm[C], [string, string, string], M>,
): Calls<M> {
  return {
    get: ({ arm, group, parent, name, options }) => sdk.get(arm[client], group, parent, name, options),
    put: ({ arm, group, parent, name, options }, body) =>
      sdk.createOrUpdate(arm[client], group, parent, name, body, options),
    delete: ({ arm, group, parent, name, options }) => sdk.$delete(arm[client], group, parent, name, options),
  };
}
