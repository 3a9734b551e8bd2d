import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { errorCode, Failure, truncate, type JobRunner } from '@pentad/shared-runtime';
import { formatBytes, MIB } from '@pentad/shared-runtime/data';
import { HttpClient, type HttpClientOptions, type TlsSettings } from '@pentad/shared-runtime/http';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { Spec } from '../api/spec.ts';
import type { Step, StepResult } from '../protocol/messages.ts';
import { renderJob } from '../template/job.ts';
import { Turns } from './turns.ts';

interface PlanSource {
  take(step: Step, options: { signal: AbortSignal }): Promise<StepResult>;
}

type Webhook = NonNullable<Spec['webhooks']>[number];

export interface WebhookOptions extends Omit<HttpClientOptions, 'tls'> {
  /** Holds a folder of certificates for each host. */
  certificateFolder: string;
  jobs: JobRunner;
}

const TIMEOUT_MS = 120_000;
const MAX_REPLY_BYTES = MIB;
const MAX_MESSAGE_LENGTH = 20_000;
/** A call holds no worker, so this bounds the memory. One tenant's silent webhooks leave turns for the others. */
const CALLS = { total: 32, perNamespace: 16 };
/** Every call may hold a plan of the first size, and one at a time a plan of the second. */
const SMALL_PLAN_BYTES = MIB;
const MAX_PLAN_BYTES = 48 * MIB;

export function enabledWebhooks({ spec }: Terraform): Webhook[] {
  return spec.webhooks?.filter(({ enabled }) => enabled) ?? [];
}

function needsPlan({ payloadType }: Webhook): boolean {
  return payloadType !== 'SpecOnly';
}

/** Puts plans before the services that may reject them. */
export class WebhookCaller {
  readonly #options: WebhookOptions;
  readonly #calls = new Turns(CALLS);
  readonly #largePlans = new Turns({ total: 1, perNamespace: 1 });

  constructor(options: WebhookOptions) {
    this.#options = options;
  }

  /** Throws unless every webhook accepts the plan that the runner has just made. */
  async check(object: Terraform, session: PlanSource, signal: AbortSignal): Promise<void> {
    await this.#calls.run(object.metadata.namespace ?? '', signal, () => this.#readAndAsk(object, session, signal));
  }

  async #readAndAsk(object: Terraform, session: PlanSource, signal: AbortSignal): Promise<void> {
    const read = (maxBytes: number): Promise<StepResult> => session.take({ planJson: { maxBytes } }, { signal });
    const { data = [], jsonBytes = 0 } = enabledWebhooks(object).some(needsPlan) ? await read(SMALL_PLAN_BYTES) : {};
    if (jsonBytes <= SMALL_PLAN_BYTES) return this.#askAll(object, data, signal);
    if (jsonBytes > MAX_PLAN_BYTES) {
      const problem = `The plan's JSON is larger than the limit of ${formatBytes(MAX_PLAN_BYTES)} for webhooks`;
      throw new Failure(REASON.webhookFailed, `${problem}: split the module`);
    }
    return this.#largePlans.run('', signal, async () =>
      this.#askAll(object, (await read(MAX_PLAN_BYTES)).data, signal),
    );
  }

  async #askAll(object: Terraform, plan: Uint8Array[], signal: AbortSignal): Promise<void> {
    for (const [index, webhook] of enabledWebhooks(object).entries()) {
      const name = `The webhook ${index + 1}`;
      const rejection = await this.#ask(webhook, () => payloadOf(webhook, object, plan), signal).catch(
        (cause: unknown) => {
          throw new Failure(REASON.webhookFailed, `${name} gave no verdict`, { cause });
        },
      );
      if (rejection === undefined) continue;
      throw new Failure(REASON.webhookFailed, truncate(rejection, MAX_MESSAGE_LENGTH) || `${name} rejected the plan`);
    }
  }

  /** Returns the message of a rejection. */
  async #ask(webhook: Webhook, payload: () => Buffer, signal: AbortSignal): Promise<string | undefined> {
    const { url, testExpression, errorMessageTemplate = '' } = webhook;
    const request = {
      url,
      subject: "the webhook's reply",
      body: payload(),
      timeoutMs: TIMEOUT_MS,
      maxBytes: MAX_REPLY_BYTES,
      signal,
    };
    // Made for each call, so that a renewed certificate is picked up.
    const http = new HttpClient({ ...this.#options, tls: await this.#tlsFor(url) });
    const { status, body } = await http
      .send({ ...request, method: 'POST', headers: { 'content-type': 'application/json' } })
      .finally(() => http.close());
    if (status !== 200) throw new Error(`it answered ${status}`);
    const render = (source: string): Promise<string> =>
      this.#options.jobs.run(renderJob, { source, json: body.toString() }, signal);
    const verdict = (await render(testExpression)).trim();
    if (verdict === 'true' || verdict === 'yes') return undefined;
    if (verdict === 'false' || verdict === 'no') return render(errorMessageTemplate);
    throw new Error('testExpression gives none of true, yes, false and no');
  }

  async #tlsFor(url: string): Promise<TlsSettings> {
    const { env, certificateFolder } = this.#options;
    if (env.DISABLE_WEBHOOK_TLS_VERIFY === '1') return { rejectUnauthorized: false };
    const hostname = URL.parse(url)?.hostname ?? '';
    if (!/^[\w[]/.test(hostname)) return {};
    const read = (name: string): Promise<string | undefined> =>
      readFile(path.join(certificateFolder, hostname, name), 'utf8').catch((error: unknown) => {
        if (errorCode(error) !== 'ENOENT') throw error;
        return undefined;
      });
    return { ca: await read('ca.crt'), cert: await read('tls.crt'), key: await read('tls.key') };
  }
}

/** The plan goes in as the text that it is, which keeps its numbers whole and spares parsing it. */
function payloadOf({ payloadType }: Webhook, { status, ...object }: Terraform, plan: Uint8Array[]): Buffer {
  const withoutStatus = JSON.stringify(object);
  if (payloadType === 'PlanOnly') return Buffer.concat(plan);
  if (payloadType === 'SpecOnly') return Buffer.from(withoutStatus);
  if (payloadType === 'SpecAndPlan') {
    return Buffer.concat([
      Buffer.from(`${withoutStatus.slice(0, -1)},"status":{"tfplan":`),
      ...plan,
      Buffer.from('}}'),
    ]);
  }
  throw new Error(`the payloadType "${payloadType}" is none of SpecAndPlan, SpecOnly and PlanOnly`);
}
