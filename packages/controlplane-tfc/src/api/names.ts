export const GROUP = 'infrastructure.cluster.x-k8s.io';

export const CONTROL_PLANE_FINALIZER = `${GROUP}/tfc-managed-control-plane`;
export const MACHINE_POOL_FINALIZER = `${GROUP}/tfc-managed-machine-pool`;

/** Set by a person, to the ID of the run whose plan they approve. */
export const APPROVE_ANNOTATION = 'pentad/approve';

/** On a token's Secret, while an object may need it for its destroy. */
export const TOKEN_FINALIZER = 'controlplane-tfc.pentad/clean-up';

/** `organization/workspace`, written before the first run. It proves nothing, but tells a deletion to go and look. */
export const WORKSPACE_ANNOTATION = `${GROUP}/tfc-workspace`;
/** On a kubeconfig Secret: the digest of the value that was written, to tell when someone has changed it. */
export const CHECKSUM_ANNOTATION = `${GROUP}/tfc-checksum`;

/** The Go provider read this whatever `spec.token` said, so users' references may point at nothing. */
export const GO_PROVIDER_TOKEN = { name: 'terraform-cloud-token', key: 'value' };
