import { gunzipSync } from 'node:zlib';
import { anywhere, found, Refusal, type Call, type Routes } from '../http.ts';
import type { Configuration, Phase } from '../model.ts';
import { queueRun } from './runs.ts';

function processUpload({ service }: Call, configuration: Configuration): void {
  try {
    gunzipSync(configuration.archive ?? Buffer.alloc(0));
  } catch {
    Object.assign(configuration, { status: 'errored', errorMessage: 'the upload is not a gzipped tar' });
    return;
  }
  configuration.status = 'uploaded';
  if (configuration.autoQueueRuns) queueRun(service, configuration, {});
}

/** A log starts with the byte 2, and ends with 3 once it is complete. */
function logOf({ status, log }: Phase, query: URLSearchParams): Buffer {
  const framed = status === 'pending' ? '' : `\x02${log}${status === 'running' ? '' : '\x03'}`;
  const offset = Number(query.get('offset'));
  return Buffer.from(framed).subarray(offset, offset + (Number(query.get('limit')) || Infinity));
}

/** The other host. Knowing a URL is all that it takes to use it. */
export const blobRoutes: Routes = {
  'PUT /v1/object/:ticket': (call) => {
    const configuration = anywhere(
      call,
      ({ configurations }) => configurations,
      ({ ticket }) => ticket === call.params[0],
    );
    if (configuration.archive) throw new Refusal(409, 'already uploaded');
    configuration.archive = call.body;
    const { engine, delays } = call.service;
    void engine
      .after('upload', configuration.workspace, delays.uploadMs)
      .then(() => processUpload(call, configuration));
    return { status: 200 };
  },
  'GET /v1/object/:ticket': ({ service: { workspaces }, params: [wanted], query }) => {
    const byTicket = <T extends { ticket: string }>(items: T[]): T | undefined =>
      items.find(({ ticket }) => ticket === wanted);
    const phase = byTicket(workspaces.flatMap(({ runs }) => runs.flatMap(({ plan, apply }) => [plan, apply])));
    const state = byTicket(workspaces.flatMap(({ states }) => states));
    const configuration = byTicket(workspaces.flatMap(({ configurations }) => configurations));
    const planned = workspaces.flatMap(({ runs }) => runs).find(({ plan }) => `${plan.ticket}.json` === wanted);
    const file = state?.text ?? configuration?.archive ?? planned?.planJson;
    return { status: 200, body: found(phase ? logOf(phase, query) : file) };
  },
};
