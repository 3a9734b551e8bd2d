/** The runtime's record of which object this is. See `owner-record.ts`. */
export const OWNER_ANNOTATION = 'pentad/owner';
/** Set by a person, to the object's own UID so that a copy does not inherit the consent. */
export const ADOPT_ANNOTATION = 'pentad/adopt';
export const PROTECT_ANNOTATION = 'pentad/protect';
/** `clusterctl move` waits until no object has this. */
export const BLOCK_MOVE_ANNOTATION = 'clusterctl.cluster.x-k8s.io/block-move';
/** Its UID tells one management cluster from another. */
export const IDENTIFYING_NAMESPACE = 'kube-system';
