import { Failure, Waiting } from '@pentad/shared-runtime';
import { sha256 } from '@pentad/shared-runtime/data';
import { timestamp } from '@pentad/shared-runtime/time';
import { pack } from '../module/archive.ts';
import { ROOT_FILE } from '../module/root-module.ts';
import { hasStatus, unlessNotFound } from '../tfe/transport.ts';
import { beforeWriting, remember, type Session } from './session.ts';
import { notPermitted } from './start.ts';
import { ageMs, easedPollMs, POLLS_FOR_PROCESSING } from './timing.ts';

const PROCESSING = ['pending', 'fetching'];

/** The ID of a configuration version that holds this root module and can be run. It uploads one if need be. */
export async function ensureConfiguration(session: Session, rootModule: string): Promise<string> {
  const { record, tfe, run, services } = session;
  const known = record.configurationHash === sha256(rootModule) ? record.configurationVersionID : undefined;
  const id = known ?? (await upload(session, rootModule));
  const { status = 'gone', error } = (await unlessNotFound(tfe.configuration(id))) ?? {};
  if (status === 'uploaded') return id;
  const { timing } = services;
  const age = ageMs(record.configurationUploadedAt, run.clock.date());
  if (PROCESSING.includes(status) && age < POLLS_FOR_PROCESSING * timing.pollMs) {
    const retryAfterMs = easedPollMs(age, timing, timing.pollMs / 4);
    throw new Waiting('RunInProgress', 'Waiting for the service to process the configuration', { retryAfterMs });
  }
  remember(session, { configurationHash: undefined });
  const cause = error ? ` (${error})` : '';
  throw new Failure('ConfigurationUnusable', `Configuration version ${id} is ${status}${cause}; uploading another`);
}

async function upload(session: Session, rootModule: string): Promise<string> {
  const { tfe, workspace, run } = session;
  await beforeWriting(session, 'upload a configuration');
  const archive = pack({ directory: workspace.workingDirectory, name: ROOT_FILE, text: rootModule });
  const id = await tfe.upload(workspace.id, archive).catch((error: unknown) => {
    throw hasStatus(error, 404) ? notPermitted(session, 'Reconcile') : error;
  });
  const configurationUploadedAt = timestamp(run.clock.date());
  remember(session, { configurationVersionID: id, configurationHash: sha256(rootModule), configurationUploadedAt });
  await run.flush();
  return id;
}

/** The first of these that can be run. */
export async function firstUsable({ tfe }: Session, ids: readonly (string | undefined)[]): Promise<string | undefined> {
  for (const id of ids) {
    if (id && (await unlessNotFound(tfe.configuration(id)))?.status === 'uploaded') return id;
  }
  return undefined;
}
