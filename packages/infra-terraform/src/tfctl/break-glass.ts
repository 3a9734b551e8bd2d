import { spawn, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { BREAK_THE_GLASS, GLASS_MESSAGE } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { CONTAINER, podRef } from '../api/runner-pod.ts';
import { requestPass } from '../plans/requests.ts';
import { objectOf, readyOf, say, succeed, timeoutMsOf, until, type Command, type Context } from './command.ts';
import { CONNECTION_OPTIONS } from './options.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export const breakGlass: Command = {
  argument: 'NAME',
  aliases: ['break-the-glass', 'bg', 'btg'],
  description: 'Open a shell in the prepared runner. It needs kubectl',
  options: ['timeout'],
  async run(context) {
    const { client } = context;
    const timeoutMs = timeoutMsOf(context);
    const object = await objectOf(context);
    const stop = new AbortController();
    for (const signal of SIGNALS) process.on(signal, () => stop.abort(new Error(`ended by ${signal}`)));
    await using cleanUp = new AsyncDisposableStack();
    const release = { metadata: { annotations: { [BREAK_THE_GLASS]: null } } };
    let hasOpened = false;
    cleanUp.defer(async () => {
      await client.patch(Terraform, object.metadata, release);
      // tofu-controller waits for this file to go. Ours has let go by now, and its Pod may have gone.
      if (hasOpened) await exec(context, object, { command: ['rm', '-f', '/tmp/.break-glass'], stdio: 'ignore' });
    });
    await requestPass(client, object, { annotations: { [BREAK_THE_GLASS]: new Date().toISOString() } });
    await awaitRunner(context, { timeoutMs, signal: stop.signal, before: object });
    const folder = `/tmp/${context.namespace}-${context.name}`.slice(0, 260);
    const command = ['/bin/sh', '-c', 'cd "$1" && exec /bin/sh', 'sh', folder];
    hasOpened = true;
    await exec(context, object, { command, stdio: 'inherit', signal: stop.signal });
    succeed('The session has ended');
  },
};

async function awaitRunner(
  context: Context,
  wait: { timeoutMs: number; signal: AbortSignal; before: Terraform },
): Promise<void> {
  let last: string | undefined;
  await until({ ...wait, subject: 'the runner' }, async () => {
    const object = await objectOf(context);
    const { message = '' } = readyOf(object);
    const isAnswered = object.status?.lastHandledReconcileAt !== wait.before.status?.lastHandledReconcileAt;
    const isRefused = message === GLASS_MESSAGE.refused && (isAnswered || readyOf(wait.before).message !== message);
    if (isRefused) throw new Error(`${message}: the controller needs --allow-break-the-glass`);
    if (message !== last) say(`Waiting: ${(last = message)}`);
    return message === GLASS_MESSAGE.broken;
  });
}

/** The exit code is that of the user's last command, which says nothing about the session. */
async function exec(
  { values, namespace }: Context,
  object: Terraform,
  { command, ...options }: { command: string[]; stdio: StdioOptions; signal?: AbortSignal },
): Promise<void> {
  const flags = Object.entries(values)
    .filter(([name]) => name in CONNECTION_OPTIONS && name !== 'request-timeout')
    .flatMap(([name, value]) => [value].flat().map((each) => `--${name}=${String(each)}`));
  const terminal = options.stdio === 'inherit' ? [process.stdin.isTTY ? '-it' : '-i'] : [];
  const args = ['exec', ...flags, ...terminal, '-n', namespace, podRef(object).name, '-c', CONTAINER, '--', ...command];
  await once(spawn('kubectl', args, options), 'close').catch((cause: unknown) => {
    options.signal?.throwIfAborted();
    if (options.stdio === 'inherit') throw new Error('cannot run kubectl', { cause });
  });
}
