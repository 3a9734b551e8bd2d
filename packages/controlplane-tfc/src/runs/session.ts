import {
  annotate,
  beside,
  describeError,
  Failure,
  isDeleting,
  isHandledByRuntime,
  isNamespaceTerminating,
  READY,
  ReconcileError,
  secretText,
  Stalled,
  Waiting,
  type Run,
} from '@pentad/shared-runtime';
import { GO_PROVIDER_TOKEN, WORKSPACE_ANNOTATION } from '../api/names.ts';
import { workspaceKey, type Managed, type RunRecord } from '../api/workspace.ts';
import type { Services } from '../services.ts';
import type { TfeClient } from '../tfe/client.ts';
import type { Workspace } from '../tfe/models.ts';
import { hasStatus, ThrottledError } from '../tfe/transport.ts';
import type { Noun } from './goal.ts';
import { withoutFutureTimes } from './timing.ts';

/** What each step of one reconcile is given. */
export interface Scope {
  run: Run<Managed>;
  services: Services;
  noun: Noun;
}

/** One object's dealings with the service, for one reconcile. */
export interface Session extends Scope {
  object: Managed;
  /** `status.terraform`. Only this file changes it. It is stored when the reconcile ends, or on `run.flush()`. */
  record: Readonly<RunRecord>;
  tfe: TfeClient;
  /** As it was when the reconcile began. */
  workspace: Workspace;
  token: Token;
}

interface Token {
  value: string;
  secretName: string;
}

const NAME = /^[\w-]+$/;

/** Opens a session, and gives the service's refusals during `work` their reasons. */
export async function withSession<T>(scope: Scope, work: (session: Session) => Promise<T>): Promise<T> {
  const { run, services } = scope;
  const { object } = run;
  const { organization, workspace: name } = object.spec;
  if (!NAME.test(organization) || !NAME.test(name)) {
    throw new Stalled('InvalidSpec', 'organization and workspace must be names of letters, digits, - and _');
  }
  if (run.announce && services.tfe.isDefault) {
    // The token may be for Terraform Enterprise, and must then not go to HCP Terraform.
    throw new Failure(
      'RequestFailed',
      "The controller's TFE_HOSTNAME is not known: set that variable for this command",
    );
  }
  const token = await readToken(scope);
  const tfe = services.tfe.clientFor(token.value, run.signal);
  try {
    return await services.contenders.inTurn(object, async () => {
      const workspace = await readWorkspace(tfe, object, token);
      const record = ((object.status ??= {}).terraform ??= {});
      Object.assign(record, withoutFutureTimes(record, run.clock.date()));
      return work({ ...scope, object, record, tfe, workspace, token });
    });
  } catch (cause) {
    if (cause instanceof ReconcileError || isHandledByRuntime(cause, run.signal)) throw cause;
    if (cause instanceof ThrottledError) throw throttled(run, cause);
    if (!hasStatus(cause, 401)) throw new Failure('RequestFailed', describeError(cause), { cause });
    throw new Failure(
      'Unauthorized',
      `The service refuses the token in Secret ${token.secretName}; put a valid one there`,
    );
  }
}

async function readWorkspace(tfe: TfeClient, object: Managed, token: Token): Promise<Workspace> {
  const subject = `Workspace ${workspaceKey(object)}`;
  const workspace = await tfe.workspace(object.spec.organization, object.spec.workspace).catch((error: unknown) => {
    if (!hasStatus(error, 404)) throw error;
    const advice = isDeleting(object)
      ? 'use a token with access to it, or set deletionPolicy to Retain'
      : 'create the workspace, correct its name, or use a token with access to it';
    const problem = `${subject} does not exist, or the token in Secret ${token.secretName} may not see it`;
    throw new Failure('WorkspaceNotFound', `${problem}; ${advice}`);
  });
  if (!workspace.runsLocally) return workspace;
  throw new Failure('InvalidSpec', `${subject} runs nothing: set its execution mode to remote or agent`);
}

/** A rate limit says nothing about an object that is ready, so that one stays so. */
function throttled({ object, conditions }: Run<Managed>, { message, retryAfterMs }: ThrottledError): Waiting {
  const isSettled = conditions.isTrue(READY) && object.status?.observedGeneration === object.metadata.generation;
  return new Waiting('RateLimited', `Waiting, since ${message}`, {
    retryAfterMs,
    conditions: isSettled ? [] : [READY],
  });
}

async function readToken({ run, services: { secrets } }: Scope): Promise<Token> {
  const { object, client } = run;
  const { name = '', key } = object.spec.token.secretKeyRef;
  const secret = await secrets.find(beside(object, name));
  const value = secret && secretText(secret, key)?.trim();
  if (value && /^[!-~]+$/.test(value)) return { value, secretName: name };

  const problem = secret ? `Secret ${name} has no token under the key ${key}` : `Secret "${name}" does not exist`;
  const hasGoToken = !secret && secrets.informer.get(beside(object, GO_PROVIDER_TOKEN.name)) !== undefined;
  const correct = `correct spec.token.secretKeyRef${hasGoToken ? `, such as to ${JSON.stringify(GO_PROVIDER_TOKEN)}` : ''}`;
  let advice = `${secret ? 'put one there' : `create it with an API token under the key ${key}`}, or ${correct}`;
  if (!secret && isDeleting(object) && (await isNamespaceTerminating(client, object))) {
    advice = `the namespace is ending, so destroy in workspace ${workspaceKey(object)} by hand, then set deletionPolicy to Retain`;
  }
  throw new Waiting('TokenNotFound', `${problem}; ${advice}`, { severity: 'Warning' });
}

/** Comes before each change in the service. */
export async function beforeWriting({ run, object }: Session, change: string): Promise<void> {
  if (run.announce) throw new TypeError(`a preview must not ${change}`);
  run.ownership.requireConfirmed(change);
  noteWorkspace(object);
  await run.flush();
}

export function noteWorkspace(object: Managed): void {
  annotate(object, WORKSPACE_ANNOTATION, workspaceKey(object));
}

export function linkTo({ services, object: { spec } }: Session, runId: string | undefined): string {
  return `${services.tfe.address}/app/${spec.organization}/${spec.workspace}/runs/${runId ?? ''}`;
}

/** Changes the record. A field that is set to `undefined` is removed. */
export function remember({ record }: Session, changes: RunRecord): void {
  Object.assign(record, changes);
}

export function replaceRecord(session: Session, replacement: RunRecord): void {
  for (const field of Object.keys(session.record)) Reflect.deleteProperty(session.record, field);
  remember(session, replacement);
}
