import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { isatty } from 'node:tty';
import * as z from 'zod';
import { MIB } from '../base/bytes.ts';
import { formatDuration } from '../base/duration.ts';
import { errorCode, parseWith } from '../base/errors.ts';
import { tryParseJson, type JsonObject } from '../base/json.ts';
import { readLimited } from '../http/body.ts';
import type { CredentialPlugin } from './credentials.ts';

const GROUP = 'client.authentication.k8s.io';
/** With a terminal there is no limit: a person may be signing in. */
const TIMEOUT_MS = 120_000;

export const execSchema = z
  .object({
    apiVersion: z.enum([`${GROUP}/v1`, `${GROUP}/v1beta1`]),
    command: z.string().min(1),
    args: z.array(z.string()).nullish(),
    env: z.array(z.object({ name: z.string().min(1), value: z.string().nullish() })).nullish(),
    installHint: z.string().nullish(),
    provideClusterInfo: z.boolean().nullish(),
    interactiveMode: z.enum(['Never', 'IfAvailable', 'Always']).nullish(),
  })
  .refine((exec) => exec.interactiveMode ?? exec.apiVersion.endsWith('beta1'), 'interactiveMode is required in v1');

type Exec = z.output<typeof execSchema>;

const statusSchema = z
  .object({
    token: z.string().optional(),
    clientCertificateData: z.string().optional(),
    clientKeyData: z.string().optional(),
    expirationTimestamp: z.coerce.date().nullish(),
  })
  .refine((status) => Boolean(status.token) || Boolean(status.clientCertificateData), 'has no token or certificate')
  .refine((status) => !status.clientCertificateData === !status.clientKeyData, 'has half of a key pair');

type Status = z.output<typeof statusSchema>;

export interface ExecContext {
  /** That of the kubeconfig, against which a command with a slash is resolved. */
  folder: string;
  /** What a plugin is told if it asks. */
  cluster: JsonObject;
}

/** Runs a kubeconfig's `exec` plugin, and keeps its answer until that expires or the API server refuses it. */
export function execPlugin(exec: Exec, context: ExecContext): CredentialPlugin {
  let status: Status | undefined;
  return async ({ tls, headers }, refused) => {
    if (!status || refused || Number(status.expirationTimestamp ?? Infinity) <= Date.now()) {
      status = await run(exec, context);
    }
    return {
      tls: { ...tls, cert: status.clientCertificateData, key: status.clientKeyData },
      headers: status.token ? { ...headers, authorization: `Bearer ${status.token}` } : headers,
      expiresAt: status.expirationTimestamp ?? undefined,
    };
  };
}

async function run(exec: Exec, { folder, cluster }: ExecContext): Promise<Status> {
  const { apiVersion, command, interactiveMode } = exec;
  const subject = `the credential plugin ${command}`;
  const interactive = interactiveMode !== 'Never' && isatty(0);
  if (interactiveMode === 'Always' && !interactive) throw new Error(`${subject} needs a terminal`);
  const spec = { cluster: exec.provideClusterInfo ? cluster : undefined, interactive };
  const child = spawn(command.includes(path.sep) ? path.resolve(folder, command) : command, exec.args ?? [], {
    env: {
      ...process.env,
      ...Object.fromEntries(exec.env?.map(({ name, value }) => [name, value ?? '']) ?? []),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    signal: interactive ? undefined : AbortSignal.timeout(TIMEOUT_MS),
    killSignal: 'SIGKILL',
  });
  const reading = readLimited(child.stdout, { maxBytes: MIB, subject: `the output of ${subject}` });
  const [output] = await Promise.all([reading, once(child, 'close')]).catch((cause: unknown) => {
    child.kill('SIGKILL');
    if (errorCode(cause) === 'ABORT_ERR') throw new Error(`${subject} gave no answer in ${formatDuration(TIMEOUT_MS)}`);
    if (errorCode(cause) !== 'ENOENT') throw new Error(`cannot run ${subject}`, { cause });
    throw new Error(`cannot find ${subject}${exec.installHint ? `: ${exec.installHint}` : ''}`);
  });
  if (child.exitCode !== 0) throw new Error(`${subject} ended with ${String(child.exitCode ?? child.signalCode)}`);
  const replySchema = z.object({ apiVersion: z.literal(apiVersion), status: statusSchema });
  return parseWith(replySchema, tryParseJson(output.toString()), `the output of ${subject}`).status;
}
