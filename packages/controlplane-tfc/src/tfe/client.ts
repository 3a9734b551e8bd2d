import { parseWith } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import { readLimited } from '@pentad/shared-runtime/http';
import {
  configurationSchema,
  destroyedSchema,
  outputSchema,
  phaseSchema,
  planCountsSchema,
  runSchema,
  stateVersionSchema,
  variableSchema,
  workspaceSchema,
  type Configuration,
  type StateVersion,
  type TfeRun,
  type Workspace,
  type WorkspaceVariable,
} from './models.ts';
import { hasStatus, PAGE_SIZE, path, type Transport } from './transport.ts';

const RECENT_RUNS = 500;
const MAX_LOG_BYTES = 64 * MIB;
const LOG_TAIL_BYTES = 64 * 1024;

export interface RunRequest {
  workspaceId: string;
  configurationId: string;
  message: string;
  autoApply: boolean;
  isDestroy: boolean;
  refreshOnly: boolean;
}

export interface SecretVariable {
  /** Of the variable to replace. */
  id?: string;
  key: string;
  value: string;
  description: string;
}

/** The part of the service's API that the provider uses. A 404 may also mean "forbidden", so none is swallowed. */
export class TfeClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  workspace(organization: string, name: string): Promise<Workspace> {
    const subject = `workspace ${organization}/${name}`;
    return this.#transport.one(
      { path: path`/organizations/${organization}/workspaces/${name}`, subject },
      workspaceSchema,
    );
  }

  /** Terraform variables. `all-vars` adds those from variable sets. */
  async variables(workspaceId: string, which: 'vars' | 'all-vars'): Promise<WorkspaceVariable[]> {
    const call = { path: path`/workspaces/${workspaceId}/${which}`, subject: "the workspace's variables" };
    const all = await Array.fromAsync(this.#transport.list(call, variableSchema));
    return all.filter(({ category }) => category === 'terraform');
  }

  async setSecretVariable(workspaceId: string, { id, ...variable }: SecretVariable): Promise<void> {
    const attributes = { ...variable, category: 'terraform', sensitive: true, hcl: false };
    await this.#transport.send({
      method: id ? 'PATCH' : 'POST',
      path: id ? path`/workspaces/${workspaceId}/vars/${id}` : path`/workspaces/${workspaceId}/vars`,
      subject: `setting the variable ${variable.key}`,
      body: { data: { type: 'vars', id, attributes } },
    });
  }

  async deleteVariable(workspaceId: string, { id, key }: WorkspaceVariable): Promise<void> {
    const subject = `removing the variable ${key}`;
    await this.#transport.send({ method: 'DELETE', path: path`/workspaces/${workspaceId}/vars/${id}`, subject });
  }

  /** Resolves to the new configuration version's ID once it has the archive. The service then needs a moment. */
  async upload(workspaceId: string, archive: Uint8Array): Promise<string> {
    const { id, uploadUrl } = await this.#transport.one(
      {
        method: 'POST',
        path: path`/workspaces/${workspaceId}/configuration-versions`,
        subject: 'a new configuration version',
        body: { data: { type: 'configuration-versions', attributes: { 'auto-queue-runs': false } } },
      },
      configurationSchema,
    );
    const subject = `the upload to ${id}`;
    const headers = { 'content-type': 'application/octet-stream' };
    await this.#transport.signed({ method: 'PUT', url: uploadUrl ?? '', subject, headers, body: archive }, (body) =>
      readLimited(body, { maxBytes: MIB, subject }),
    );
    return id;
  }

  configuration(id: string): Promise<Configuration> {
    return this.#transport.one({ path: path`/configuration-versions/${id}`, subject: id }, configurationSchema);
  }

  download(id: string): Promise<Buffer> {
    return this.#transport.send({ path: path`/configuration-versions/${id}/download`, subject: `the files of ${id}` });
  }

  createRun({ workspaceId, configurationId, message, autoApply, isDestroy, refreshOnly }: RunRequest): Promise<TfeRun> {
    const data = {
      type: 'runs',
      attributes: { message, 'auto-apply': autoApply, 'is-destroy': isDestroy, 'refresh-only': refreshOnly },
      relationships: {
        workspace: { data: { type: 'workspaces', id: workspaceId } },
        'configuration-version': { data: { type: 'configuration-versions', id: configurationId } },
      },
    };
    return this.#transport.one({ method: 'POST', path: '/runs', subject: 'a new run', body: { data } }, runSchema);
  }

  run(id: string): Promise<TfeRun> {
    return this.#transport.one({ path: path`/runs/${id}`, subject: id }, runSchema);
  }

  /** Newest first, up to the first that `isEnough` accepts. No page after that one is fetched. */
  async recentRuns(workspaceId: string, isEnough: (run: TfeRun) => boolean): Promise<TfeRun[]> {
    const runs = [];
    const call = { path: path`/workspaces/${workspaceId}/runs`, subject: "the workspace's runs" };
    for await (const run of this.#transport.list({ ...call, runListPages: RECENT_RUNS / PAGE_SIZE }, runSchema)) {
      if (runs.push(run) === RECENT_RUNS || isEnough(run)) break;
    }
    return runs;
  }

  /** Takes effect later, or not at all if the run has moved on. */
  async decide(id: string, action: 'apply' | 'discard', comment: string): Promise<void> {
    const subject = `the ${action} of ${id}`;
    await this.#transport
      .send({ method: 'POST', path: path`/runs/${id}/actions/${action}`, subject, body: { comment } })
      .catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      });
  }

  planCounts(planId: string): Promise<{ add?: number; change?: number; destroy?: number }> {
    return this.#transport.one({ path: path`/plans/${planId}`, subject: planId }, planCountsSchema);
  }

  /** The addresses that a plan destroys or replaces, which only a token with admin access to the workspace may read. */
  async destroyedAddresses(planId: string): Promise<string[]> {
    const subject = `${planId} as JSON`;
    const plan = await this.#transport.json({ path: path`/plans/${planId}/json-output`, subject });
    return parseWith(destroyedSchema, plan, subject);
  }

  /** The end of the log of the plan or the apply, whichever failed. Empty if a check stopped the run instead. */
  async failedLog({ id, planId, applyId }: TfeRun): Promise<string> {
    const subject = `the log of ${id}`;
    for (const phase of [planId && path`/plans/${planId}`, applyId && path`/applies/${applyId}`]) {
      const { status, logUrl } = phase ? await this.#transport.one({ path: phase, subject }, phaseSchema) : {};
      if (status === 'errored' && logUrl) {
        return this.#transport.signed({ url: logUrl, subject, maxBytes: MAX_LOG_BYTES }, tail);
      }
    }
    return '';
  }

  currentStateVersion(workspaceId: string): Promise<StateVersion> {
    const call = { path: path`/workspaces/${workspaceId}/current-state-version`, subject: "the workspace's state" };
    return this.#transport.one(call, stateVersionSchema);
  }

  /** The values of those of these outputs that the state has. */
  async outputs(stateVersionId: string, names: readonly string[]): Promise<Record<string, unknown>> {
    const values: Record<string, unknown> = {};
    const call = { path: path`/state-versions/${stateVersionId}/outputs`, subject: `the outputs of ${stateVersionId}` };
    for await (const { id, name, sensitive, value } of this.#transport.list(call, outputSchema)) {
      if (!names.includes(name)) continue;
      // A list may hide a sensitive value.
      const alone = { path: path`/state-version-outputs/${id}`, subject: `the output ${name}` };
      values[name] = value ?? (sensitive ? (await this.#transport.one(alone, outputSchema)).value : value);
    }
    return values;
  }
}

async function tail(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  let kept: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) kept = Buffer.concat([kept, chunk]).subarray(-LOG_TAIL_BYTES);
  return kept.toString();
}
