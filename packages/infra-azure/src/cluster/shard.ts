import { WATCH_FILTER_LABEL, type KubeObject } from '@pentad/shared-runtime';

/** The label that gives an object which we make to the controller of the object that it is made for. */
export function shardOf({ metadata }: KubeObject): Record<string, string> {
  const shard = metadata.labels?.[WATCH_FILTER_LABEL];
  return shard === undefined ? {} : { [WATCH_FILTER_LABEL]: shard };
}
