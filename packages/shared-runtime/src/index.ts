// Objects, kinds and schemas
export * from './api/builtin.ts';
export * from './api/columns.ts';
export * from './api/crd.ts';
export * from './api/kind.ts';
export * from './api/object.ts';
export * from './api/owners.ts';
export * from './api/resource.ts';
export * from './api/schemas.ts';
export * from './api/secret-data.ts';
export * from './api/selector.ts';

// Talking to an API server
export * from './client/api-error.ts';
export { Client, type CallOptions, type ClientOptions, type DeleteOptions, type ListOptions } from './client/client.ts';
export { loadClusterConfig, podNamespace } from './client/config.ts';
export type { ClusterConfig, Credentials } from './client/credentials.ts';
export * from './client/kubeconfig.ts';
export type { Selection } from './client/paths.ts';

// Watching and reconciling
export { Cache, type InformerOptions } from './cache/cache.ts';
export * from './cache/indexes.ts';
export type { Informer } from './cache/informer.ts';
export { SecretReader } from './cache/secret-reader.ts';
export type { Change } from './cache/store.ts';
export * from './conditions/condition.ts';
export type { Conditions } from './conditions/conditions.ts';
export * from './conditions/lists.ts';
export { WATCH_FILTER_LABEL, type Controller } from './controller/controller.ts';
export * from './controller/errors.ts';
export { isHandledByRuntime, type Setback } from './controller/outcome.ts';
export type * from './controller/reconciler.ts';
export * from './controller/watches.ts';
export type { EventReport } from './events/correlator.ts';
export type { EventRecorder } from './events/recorder.ts';
export * from './manager/manager.ts';
export * from './patch/merge-patch.ts';
export { edit, ObjectGoneError } from './patch/patcher.ts';

export type { Job } from './jobs/job.ts';
export type { JobRunner } from './jobs/job-runner.ts';

// Keeping outside things safe
export * from './safety/auto-approval.ts';
export * from './safety/holds.ts';
export * from './safety/names.ts';
export { isInherited, markOf } from './safety/owner-record.ts';
export type { Ownership, OwnershipOptions } from './safety/ownership.ts';
export * from './safety/protection.ts';
export { ensureOwner } from './safety/restore.ts';

// Webhooks
export * from './webhook/admission.ts';
export { CONVERSION_PATH, convert } from './webhook/conversion.ts';

// Declaring and running a provider
export * from './flags/flag.ts';
export * from './flags/parse.ts';
export { Metrics } from './metrics/metrics.ts';
export { preflightCommand, type Preflight } from './preflight/command.ts';
export { finding, type Finding } from './preflight/finding.ts';
export type { Survey } from './preflight/survey.ts';
export type * from './provider/install.ts';
export * from './provider/policies.ts';
export * from './provider/provider.ts';
export { allow, allowReconciling, READ, type Rule } from './provider/rules.ts';
export * from './provider/run.ts';

// Cluster API
export * from './cluster-api/conventions.ts';
export * from './cluster-api/kinds.ts';
export * from './cluster-api/names.ts';
export type { WorkloadClients } from './cluster-api/workload-clients.ts';

// Outside services
export * from './http/address.ts';
export * from './http/body.ts';
export * from './http/http-client.ts';
export { trustedAuthorities, type TlsSettings } from './http/pool.ts';
export * from './http/proxy.ts';
export * from './pki/certificates.ts';
export { generatePrivateKey, privateKeyPem, type KeyAlgorithm } from './pki/keys.ts';

// Time, errors, logs and data
export * from './base/backoff.ts';
export * from './base/big-ints.ts';
export * from './base/bounded-json.ts';
export * from './base/bytes.ts';
export * from './base/clock.ts';
export * from './base/deadline.ts';
export * from './base/duration.ts';
export * from './base/errors.ts';
export * from './base/json.ts';
export * from './base/keyed-lock.ts';
export * from './base/logger.ts';
export * from './base/lru.ts';
export * from './base/order.ts';
export * from './base/rate-limiter.ts';
export * from './base/redactor.ts';
export * from './base/suggest.ts';
export * from './base/text.ts';
export * from './base/yaml.ts';

// The `diff` command, and what the `pentad` command reads
export { connectCommand } from './client/connect-command.ts';
export { describeObject, differenceOf, plannedChangeSchema, type PlannedChange } from './diff/change.ts';
export { DIFF_EXIT, diffCommand, flagsVariable, withPreview, type DiffOptions } from './diff/command.ts';
export { DIFF_FORMATS, formatChanges, printable } from './diff/format.ts';
export { readManifests } from './diff/manifests.ts';
export { propose, type Proposal } from './diff/proposals.ts';
export { CATEGORY, GUIDE_ANNOTATION, kindGuideSchema, type KindGuide } from './provider/kind-guide.ts';
