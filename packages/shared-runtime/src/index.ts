export {
  ConfigMap,
  CustomResourceDefinition,
  Event,
  Lease,
  Namespace,
  Pod,
  Secret,
  SubjectAccessReview,
  type Stored,
  type Wire,
} from './api/builtin.ts';
export {
  AGE_COLUMN,
  CLUSTER_COLUMN,
  conditionColumn,
  ownerColumn,
  READY_COLUMNS,
  textColumn,
  wide,
} from './api/columns.ts';
export { crdOf, type CrdManifest } from './api/crd.ts';
export { defineKind, groupOf, refersTo, resourceName, type GroupKind, type Kind, type ObjectOf } from './api/kind.ts';
export {
  addFinalizer,
  annotate,
  beside,
  hasAnnotation,
  hasFinalizer,
  isDeleting,
  keyOf,
  refOf,
  removeFinalizer,
  type Draft,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
  type OwnerReference,
} from './api/object.ts';
export { controllerOf, controllerReference, findOwner, isOwnedBy, ownerReference } from './api/owners.ts';
export {
  defineResource,
  needsConversion,
  withConversionWebhook,
  type Conversion,
  type CustomObject,
  type Resource,
  type ResourceOptions,
  type WebhookVersion,
} from './api/resource.ts';
export {
  anyJson,
  conditionsSchema,
  dateTime,
  embedded,
  int32,
  int64,
  intOrString,
  labelSelectorSchema,
  legacyConditionsSchema,
  listMap,
  stringMap,
  templateMetadataSchema,
  templateSchema,
} from './api/schemas.ts';
export { decodeSecretData, encodeSecretData, secretBytes, secretText } from './api/secret-data.ts';
export {
  formatSelector,
  hasLabel,
  matchesSelector,
  type LabelRequirement,
  type LabelSelector,
} from './api/selector.ts';

export { causesOf, describeError, describeIssues, errorCode, parseWith, SetupError, truncate } from './base/errors.ts';
export { createLogger, type Logger } from './base/logger.ts';

export { Cache, type InformerOptions } from './cache/cache.ts';
export { indexByNamespace, indexByReference } from './cache/indexes.ts';
export { Informer } from './cache/informer.ts';
export { SecretReader } from './cache/secret-reader.ts';
export type { Change } from './cache/store.ts';

export {
  adviseOnRights,
  apiErrorOf,
  conflict,
  isAlreadyExists,
  isConflict,
  isForbidden,
  isKindNotServed,
  isNotFound,
} from './client/api-error.ts';
export { Client, type ClientOptions } from './client/client.ts';
export { loadClusterConfig, podNamespace } from './client/config.ts';
export { connectCommand } from './client/connect-command.ts';
export type { ClusterConfig, Credentials } from './client/credentials.ts';
export { loadKubeconfig, parseInlineKubeconfig } from './client/kubeconfig.ts';

export { immutableFields, pauseReason } from './cluster-api/conventions.ts';

export {
  DELETING,
  findCondition,
  isConditionTrue,
  PAUSED,
  READY,
  type Condition,
  type ConditionReport,
  type ConditionStatus,
} from './conditions/condition.ts';
export { legacyConditions, standardConditions, type ConditionList, type Translation } from './conditions/lists.ts';

export { Controller, WATCH_FILTER_LABEL } from './controller/controller.ts';
export { Edits } from './controller/edits.ts';
export { Failure, ReconcileError, Stalled, step, Waiting } from './controller/errors.ts';
export { certificateExpiryGauge } from './controller/object-metrics.ts';
export { isHandledByRuntime, type Setback } from './controller/outcome.ts';
export type { ObjectGauge, Reconciler, Requeue, Run, StatusOptions } from './controller/reconciler.ts';
export {
  annotationsChanged,
  anyOf,
  changed,
  generationChanged,
  labelsChanged,
  onlyCreatesAndDeletes,
  toController,
  watch,
  type ChangeFilter,
  type Mapper,
  type Watch,
} from './controller/watches.ts';

export { describeObject, differenceOf, plannedChangeSchema, type PlannedChange } from './diff/change.ts';
export { DIFF_EXIT, diffCommand, flagsVariable, withPreview, type DiffOptions } from './diff/command.ts';
export { DIFF_FORMATS, formatChanges, printable } from './diff/format.ts';
export { readManifests } from './diff/manifests.ts';
export { propose, type Proposal } from './diff/proposals.ts';

export type { EventReport } from './events/correlator.ts';

export { flag, parseBoolean, type Flag } from './flags/flag.ts';
export { describeFlags, parseFlags } from './flags/parse.ts';

export { JobRunner } from './jobs/job-runner.ts';
export type { Job } from './jobs/job.ts';

export { Manager, type Task } from './manager/manager.ts';

export { Metrics } from './metrics/metrics.ts';

export { edit } from './patch/patcher.ts';

export { preflightCommand } from './preflight/command.ts';
export { finding, type Finding } from './preflight/finding.ts';
export { Survey } from './preflight/survey.ts';

export type { CompanionImage, ImageProgram, Installation, ReleaseSeries } from './provider/install.ts';
export { CATEGORY, GUIDE_ANNOTATION, kindGuideSchema, type KindGuide } from './provider/kind-guide.ts';
export { policySpec, type AdmissionPolicy } from './provider/policies.ts';
export { defineProvider, type FlagsOf, type Provider } from './provider/provider.ts';
export { allow, allowReconciling, READ } from './provider/rules.ts';
export { runProvider, type Command } from './provider/run.ts';

export { autoApproveSchema, listAddresses, reasonToHold, type AutoApprove } from './safety/auto-approval.ts';
export { holdWhileNeeded, isNamespaceTerminating, neededBy, type Need } from './safety/holds.ts';
export { ADOPT_ANNOTATION, BLOCK_MOVE_ANNOTATION, OWNER_ANNOTATION, PROTECT_ANNOTATION } from './safety/names.ts';
export { isInherited, markOf } from './safety/owner-record.ts';
export { Ownership } from './safety/ownership.ts';
export { isProtected, requireUnprotected } from './safety/protection.ts';
export { ensureOwner } from './safety/restore.ts';

export {
  mutating,
  validating,
  type AdmissionRequest,
  type AdmissionWebhook,
  type FieldError,
  type ValidatingWebhook,
  type Verdict,
} from './webhook/admission.ts';
export { convert } from './webhook/conversion.ts';
