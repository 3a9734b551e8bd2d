import type { Kind } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import type { Client } from '../client/client.ts';
import type { JobRunner } from '../jobs/job-runner.ts';

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE';

export interface AdmissionRequest<T extends KubeObject> {
  operation: Operation;
  /** The object as it would be stored; on DELETE, the one being deleted. */
  object: T;
  /** Present on UPDATE and DELETE. A validator gets it with the kind's defaults applied, as `object` has them. */
  oldObject?: T;
  dryRun: boolean;
  user: { username?: string; groups?: string[] };
  /** For reads only: a webhook has no side effects. */
  client: Client;
  jobs: JobRunner;
  featureGates: Readonly<Record<string, boolean>>;
}

export interface FieldError {
  /** `spec.subnets[0].name` */
  field: string;
  message: string;
}

export interface Verdict {
  errors?: FieldError[];
  warnings?: string[];
}

interface Registration {
  /** The name in the webhook configuration. */
  name: string;
  /** CREATE and UPDATE by default. */
  operations?: Operation[];
}

interface Route {
  name: string;
  operations: Operation[];
  kind: Kind;
  path: string;
}

interface Validator<T extends KubeObject> {
  /** Reports every problem at once. An update that changes only metadata never gets here. */
  validate(request: AdmissionRequest<T>): Verdict | Promise<Verdict>;
}

interface Defaulter<T extends KubeObject> {
  /** Changes `request.object` in place. A second call must change nothing, and only CREATE may add random values. */
  mutate(request: AdmissionRequest<T>): void | Promise<void>;
  /** It is not called for an update of metadata alone, which would keep only its changes to metadata. */
  skipsMetadataUpdates?: boolean;
}

export type ValidatingWebhook = Route & { type: 'validating' } & Validator<KubeObject>;
export type MutatingWebhook = Route & { type: 'mutating' } & Defaulter<KubeObject>;

/** Registered with `matchPolicy: Equivalent`, so it sees every version of the kind as the one it names. */
export type AdmissionWebhook = ValidatingWebhook | MutatingWebhook;

export function validating<T extends KubeObject>(
  kind: Kind<T>,
  options: Registration & Validator<T>,
): ValidatingWebhook {
  return { type: 'validating', operations: ['CREATE', 'UPDATE'], ...options, kind, path: pathOf('validate', kind) };
}

export function mutating<T extends KubeObject>(kind: Kind<T>, options: Registration & Defaulter<T>): MutatingWebhook {
  return { type: 'mutating', operations: ['CREATE', 'UPDATE'], ...options, kind, path: pathOf('mutate', kind) };
}

function pathOf(verb: string, { group, version, kind }: Kind): string {
  return `/${verb}-${group.replaceAll('.', '-')}-${version}-${kind.toLowerCase()}`;
}
