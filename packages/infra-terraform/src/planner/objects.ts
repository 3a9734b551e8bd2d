// Writes the copies.
import { conflict, isDeleting, keyOf, Stalled, type Client, type Draft, type KubeObject } from '@pentad/shared-runtime';
import { jsonEqual } from '@pentad/shared-runtime/data';
import { formatDuration } from '@pentad/shared-runtime/time';
import { hasUnsafeInteger, parseExactJson } from '../api/exact-json.ts';
import { REASON } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { GitRepository } from '../flux/sources.ts';
import type { PullRequest } from '../git-hosts/repository.ts';
import { copyOf, copyRefOf, isCopy, sourceCopyOf } from './copies.ts';
import { POSTED_BEFORE } from './names.ts';
import { postedBeforeOf } from './outcome.ts';
import type { Scope } from './scope.ts';

/** `undefined` while an earlier copy of that name is being deleted. */
export async function ensureCopy(scope: Scope, { number }: PullRequest): Promise<Terraform | undefined> {
  const { primary, client, planner, settings } = scope;
  const existing = ours(planner.objects.get(copyRefOf(primary, number)));
  if (existing && isDeleting(existing)) return undefined;
  const { metadata, spec } = copyOf(primary, number, settings.serviceAccountName);
  const annotations = { [POSTED_BEFORE]: existing ? postedBeforeOf(existing) : '', ...existing?.metadata.annotations };
  const wanted = { metadata: { ...metadata, annotations }, spec };
  if (existing && isCurrent(existing, wanted)) return existing;
  // The cache has rounded any integer above 2^53.
  if (hasUnsafeInteger(spec)) {
    const exact = await client.with({ parse: parseExactJson }).get(Terraform, primary.metadata);
    if (exact.metadata.generation !== primary.metadata.generation) throw conflict('the object has changed');
    wanted.spec = copyOf(exact, number, settings.serviceAccountName).spec;
  }
  return existing ? client.update(Terraform, merged(existing, wanted)) : client.create(Terraform, wanted);
}

export async function ensureSource(scope: Scope, request: PullRequest): Promise<GitRepository> {
  const { client, planner } = scope;
  const { flags, sources } = planner;
  const wanted = sourceCopyOf(
    scope,
    request,
    formatDuration(flags['branch-polling-interval'] || flags['polling-interval']),
  );
  const existing = ours(sources.get({ name: '', ...wanted.metadata }));
  if (!existing) return client.create(GitRepository, wanted);
  wanted.metadata.annotations = { ...existing.metadata.annotations, ...wanted.metadata.annotations };
  return isCurrent(existing, wanted) ? existing : client.update(GitRepository, merged(existing, wanted));
}

/** One that can apply is no longer just a copy, whatever its labels say. */
export async function deleteCopy(client: Client, copy: Terraform): Promise<void> {
  const { metadata, spec } = copy;
  if (!spec.planOnly) return;
  // tofu-controller's planner copied this field, which holds up a deletion.
  if (spec.suspend) await client.patch(Terraform, metadata, { spec: { suspend: null } });
  if (!isDeleting(copy)) await client.delete(Terraform, metadata, { uid: metadata.uid });
}

function ours<T extends KubeObject>(existing: T | undefined): T | undefined {
  if (!existing || isCopy(existing)) return existing;
  const problem = `The ${existing.kind} ${keyOf(existing.metadata)} is not the branch planner's`;
  throw new Stalled(REASON.nameTaken, `${problem}, so that pull request gets no plan: rename it`);
}

function isCurrent<T extends Terraform | GitRepository>(existing: T, wanted: Draft<T>): boolean {
  return jsonEqual(existing, merged(existing, wanted));
}

function merged<T extends Terraform | GitRepository>(existing: T, { metadata, spec }: Draft<T>): T {
  return { ...existing, metadata: { ...existing.metadata, ...metadata }, spec };
}
