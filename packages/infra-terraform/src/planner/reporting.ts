// Brings a pull request's comment and status in line with its copy, and obeys the commands in its comments.
import { keyOf, truncate } from '@pentad/shared-runtime';
import { sha256 } from '@pentad/shared-runtime/data';
import { Terraform } from '../api/resources.ts';
import type { GitRepository } from '../flux/sources.ts';
import type { PullRequest } from '../git-hosts/repository.ts';
import { readablePlanOf } from '../plans/readable.ts';
import { requestReplan } from '../plans/requests.ts';
import { asksForReplan, markerOf, renderReport } from './comments.ts';
import { copyRefOf } from './copies.ts';
import { HANDLED_COMMENT, PLACEHOLDER, POSTED_BEFORE, POSTED_STATUS } from './names.ts';
import { outcomeOf, resultKeyOf, stateOf, type Outcome, type Result } from './outcome.ts';
import type { Scope } from './scope.ts';

interface Planned {
  request: PullRequest;
  source: GitRepository;
  copy: Terraform;
}

/** More than any host's comment holds. */
const MAX_PLAN_MIB = 2;
const MAX_DESCRIPTION_LENGTH = 140;

export async function report(scope: Scope, planned: Planned): Promise<void> {
  const outcome = outcomeOf(planned.copy, planned.source, planned.request.headCommit);
  if (outcome.type !== 'planning' && !(await comment(scope, planned, outcome))) return;
  await setStatus(scope, planned, outcome);
}

/** False when the plan has been replaced since the copy was read. */
async function comment(scope: Scope, { request, copy }: Planned, result: Result): Promise<boolean> {
  const { planner, primary, client, repository, settings, info } = scope;
  const { [PLACEHOLDER]: placeholder, [POSTED_BEFORE]: postedBefore } = copy.metadata.annotations ?? {};
  if (!placeholder && postedBefore === resultKeyOf(copy, result)) return true;
  const hasPlan = result.type === 'planned' && result.planId;
  const plan = hasPlan ? await readablePlanOf(client, copy, { format: 'human', maxMiB: MAX_PLAN_MIB }) : '';
  if (plan === undefined) return false;
  const marker = markerOf(await planner.clusterId(), keyOf(primary.metadata), request.number);
  const { maxCommentLength: maxLength, folds } = repository.host;
  const showsValues = settings.comments === 'auto' ? !info.isPublic : settings.comments === 'plan';
  const subject = { primary, copyName: copy.metadata.name, commit: request.headCommit };
  const body = renderReport({ ...subject, marker, result, plan, showsValues, maxLength, folds });
  await repository.publish(request.number, { marker, body, placeholder: Number(placeholder) });
  if (placeholder ?? postedBefore) await annotate(scope, copy, { [PLACEHOLDER]: null, [POSTED_BEFORE]: '' });
  return true;
}

async function setStatus(scope: Scope, { request, copy }: Planned, outcome: Outcome): Promise<void> {
  const status = {
    commit: request.headCommit,
    name: `terraform/${keyOf(scope.primary.metadata)}`,
    state: stateOf(outcome),
    description: truncate(outcome.summary, MAX_DESCRIPTION_LENGTH),
  };
  const digest = sha256(JSON.stringify(status)).slice(0, 16);
  if (copy.metadata.annotations?.[POSTED_STATUS] === digest) return;
  await scope.repository.host.setStatus(status);
  await annotate(scope, copy, { [POSTED_STATUS]: digest });
}

/** A command that is older than the last plan has been answered by it. */
export async function answerCommands(scope: Scope, { number }: PullRequest): Promise<void> {
  const { planner, primary, client, repository, log } = scope;
  const comments = await repository.comments(number);
  const copy = planner.objects.get(copyRefOf(primary, number));
  if (!copy) return;
  const { annotations = {}, creationTimestamp = '' } = copy.metadata;
  const since = Date.parse(copy.status?.lastPlanAt ?? creationTimestamp);
  const commands = comments
    .filter(({ id, createdAt }) => id > Number(annotations[HANDLED_COMMENT] ?? 0) && Date.parse(createdAt) >= since)
    .filter((each) => asksForReplan(each, primary));
  if (commands.length === 0) return;
  const handled = { [HANDLED_COMMENT]: String(Math.max(...commands.map(({ id }) => id))) };
  for (const [author, [first] = []] of Map.groupBy(commands, (each) => each.author)) {
    if (!first || !(await repository.host.mayWrite(author))) continue;
    await requestReplan(client, copy, { ...handled, [POSTED_BEFORE]: '' });
    await repository.host.react?.(number, first.id).catch((error: unknown) => log.debug({ error }, 'cannot react'));
    return;
  }
  await annotate(scope, copy, handled);
}

async function annotate(
  { client }: Scope,
  { metadata }: Terraform,
  annotations: Record<string, string | null>,
): Promise<void> {
  await client.patch(Terraform, metadata, { metadata: { uid: metadata.uid, annotations } });
}
