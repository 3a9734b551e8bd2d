import { differenceOf } from '@pentad/shared-runtime';
import { tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import { workspaceKey } from '../api/workspace.ts';
import { terraformTextIn } from '../module/archive.ts';
import { ROOT_FILE } from '../module/root-module.ts';
import { unlessNotFound } from '../tfe/transport.ts';
import type { Inputs } from './inputs.ts';
import { nextAction, type Approval, type Situation } from './next-action.ts';
import type { Session } from './session.ts';
import { badEnding, waitingFor } from './waits.ts';

const APPROVALS: Record<Approval, string> = {
  automatic: 'Its plan is applied whatever it destroys',
  guarded: 'Its plan is applied if it passes the guard on destruction',
  person: 'Its plan waits for a person',
};

/** Says what the next actions would be, in place of taking them. */
export async function announceActions(session: Session, situation: Situation, inputs: Inputs): Promise<void> {
  const { announce = () => undefined } = session.run;
  const workspace = `workspace ${workspaceKey(session.object)}`;
  for (const { key } of inputs.writes) announce({ action: 'update', target: `variable ${key} of ${workspace}` });
  let action = nextAction(situation);
  if (action.type === 'discard')
    announce({ action: 'update', target: `run ${action.run.id}`, reason: 'It is discarded' });
  if (situation.open && situation.record.inputsHash !== inputs.hash) {
    // What follows once the superseded run has ended.
    action = nextAction({ ...situation, open: undefined, record: { ...situation.record, runStatus: 'discarded' } });
  }
  if (action.type === 'rest') return;
  if (action.type === 'backOff') throw badEnding(session, action.retryInMs);
  if (action.type !== 'start') throw waitingFor(session, action.run);
  if (action.operation === 'Refresh') announce({ action: 'run', target: workspace, reason: 'A refresh is due' });
  else
    announce({
      action: 'run',
      target: workspace,
      reason: APPROVALS[action.approval],
      diff: await inputsDifference(session, inputs),
    });
}

async function inputsDifference({ record, tfe }: Session, { rootModule }: Inputs): Promise<string | undefined> {
  const archive = record.configurationVersionID && (await unlessNotFound(tfe.download(record.configurationVersionID)));
  const uploaded = archive ? await terraformTextIn(archive, ROOT_FILE) : undefined;
  const argumentsIn = (text = ''): unknown => valueAt(tryParseJson(text), ['module']) ?? {};
  return differenceOf(argumentsIn(uploaded), argumentsIn(rootModule.text()));
}
