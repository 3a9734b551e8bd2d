export const GROUP = 'turtles-capi.cattle.io';
export const DEFAULT_NAMESPACE = 'cattle-turtles-system';

// Import: what users put on a Cluster or its Namespace
const CATTLE = 'cluster-api.cattle.io';
export const AUTO_IMPORT_LABEL = `${CATTLE}/rancher-auto-import`;
// The admission policies use these two as well, so they must be valid RE2 with no backslash.
export const TRUE_LABEL = /^(1|t|T|true|True|TRUE)$/;
/** Labels that are not copied to the record. */
export const NOT_COPIED = /cattle[.]io|x-k8s[.]io/;
export const DISABLE_FLEET_LABEL = `${CATTLE}/disable-fleet-auto-import`;
export const IMPORTED_ANNOTATION = 'imported';
export const DESCRIPTION_ANNOTATION = `${CATTLE}/cluster-description`;
export const FLEET_WORKSPACE_ANNOTATION = `${CATTLE}/fleet-workspace`;
/** Ours: the name that the Cluster's record is created under. */
export const RECORD_NAME_ANNOTATION = `${CATTLE}/record-name`;
export const IMPORT_FINALIZER = 'capicluster.turtles.cattle.io';
export const FLEET_FINALIZER = 'fleet.addons.cluster.x-k8s.io';
export const DELETE_FOR_MOVE_ANNOTATION = 'clusterctl.cluster.x-k8s.io/delete-for-move';

// Import: what a record carries
export const OWNED_LABEL = `${CATTLE}/owned`;
export const OWNER_NAME_LABEL = `${CATTLE}/capi-cluster-owner`;
export const OWNER_NAMESPACE_LABEL = `${CATTLE}/capi-cluster-owner-ns`;
export const COPIED_LABELS_ANNOTATION = `${CATTLE}/copied-labels`;
export const MARK_ANNOTATION = `${CATTLE}/owner-mark`;
export const MIGRATED_ANNOTATION = `${CATTLE}/migrated`;
export const FLEET_MIGRATED_ANNOTATION = `${CATTLE}/fleet-namespace-migrated`;
export const NO_CREATOR_RBAC_ANNOTATION = 'field.cattle.io/no-creator-rbac';
export const CREATOR_ANNOTATION = 'field.cattle.io/creatorId';
export const VERSION_MANAGEMENT_ANNOTATION = 'rancher.io/imported-cluster-version-management';
export const EXTERNAL_FLEET_ANNOTATION = 'provisioning.cattle.io/externally-managed';
export const FLEET_NAMESPACE = 'cattle-fleet-system';

// Import: condition types on a Cluster
export const REGISTERED = 'RancherRegistered';
export const AGENT_READY = 'RancherAgentReady';

// Providers: what is installed
export const PROVIDER_FINALIZER = 'provider.cluster.x-k8s.io';
export const PROVIDER_LABEL = 'cluster.x-k8s.io/provider';
export const CLUSTERCTL_LABEL = 'clusterctl.cluster.x-k8s.io';
export const CLUSTER_INDEXED_LABEL = 'auth.cattle.io/cluster-indexed';
export const INJECT_CA_ANNOTATION = 'cert-manager.io/inject-ca-from';
export const NEED_A_CERT_ANNOTATION = 'need-a-cert.cattle.io/secret-name';
export const RESTARTED_AT_ANNOTATION = 'kubectl.kubernetes.io/restartedAt';
export const WRITTEN_KEYS_ANNOTATION = `${GROUP}/written-keys`;
/** On a config Secret that the controller made, so that it gets its owner back after a restore. */
export const CREATED_ANNOTATION = `${GROUP}/created-by-controller`;
/** On a CAPIProvider: whether its config Secret has keys of a user's, which only that Secret can supply. */
export const USER_KEYS_ANNOTATION = `${GROUP}/config-has-user-keys`;
export const HOLD_FINALIZER = 'turtles-rancher.pentad/clean-up';
/** The Go operator's, so that the fields which it applied are ours. */
export const FIELD_MANAGER = 'capi-operator';

// Providers: ConfigMaps that hold a release
const RELEASE = 'provider.cluster.x-k8s.io';
export const RELEASE_NAME_LABEL = `${RELEASE}/name`;
export const RELEASE_TYPE_LABEL = `${RELEASE}/type`;
export const RELEASE_VERSION_LABEL = `${RELEASE}/version`;
export const RELEASE_SOURCE_LABEL = `${RELEASE}/source`;
export const COMPRESSED_ANNOTATION = `${RELEASE}/compressed`;
export const DOWNLOAD_LABEL = 'managed-by.operator.cluster.x-k8s.io';
export const SOURCE_DIGEST_ANNOTATION = `${GROUP}/source-digest`;

// Providers: condition types
export const PREFLIGHT = 'PreflightCheckPassed';
export const INSTALLED = 'ProviderInstalled';
export const UPGRADED = 'ProviderUpgraded';
export const CREDENTIALS_MAPPED = 'RancherCredentialsSecretMapped';
export const LATEST_VERSION = 'CheckLatestVersionTime';
export const RANCHER_CERTIFICATES = 'WranglerManagedCertificates';

/** Names both the ClusterctlConfig that counts and the ConfigMap that publishes it. */
export const CLUSTERCTL_CONFIG_NAME = 'clusterctl-config';
/** On that ConfigMap: the build of Turtles whose table it holds. */
export const BUILD_ANNOTATION = `${GROUP}/build`;

// Credential translation
export const CREDENTIAL_FINALIZER = 'cloudcredential.cattle.io/aws-identity-finalizer';
export const DRIVER_ANNOTATION = 'provisioning.cattle.io/driver';
export const SOURCE_ID_ANNOTATION = `${CATTLE}/source-id`;
export const IDENTITY_REF_ANNOTATION = `${CATTLE}/capi-static-identity-ref`;
