import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { Pod } from '@pentad/shared-runtime';
import { parseDuration } from '@pentad/shared-runtime/time';
import { CONTAINER, podRef } from '../api/runner-pod.ts';
import { hasEnded, isRunning } from '../pods/pod-status.ts';
import { load } from '../storage/document.ts';
import { debugLogLocation } from '../storage/locations.ts';
import { objectOf, say, timeoutMsOf, until, type Command, type Context } from './command.ts';
import { controllersOf } from './installation.ts';
import { formatRecord } from './log-records.ts';

export const logs: Command = {
  description: "Show the controller's log, a runner's, or an object's debug log",
  options: [
    'name',
    'level',
    'all-namespaces',
    'follow',
    'tail',
    'since',
    'since-time',
    'runner',
    'debug',
    'timeout',
    'controller-namespace',
  ],
  run(context) {
    const { name, runner, debug } = context.values;
    if (!runner && !debug) return ofController(context);
    if (name === undefined) throw new Error('--runner and --debug need --name');
    return (debug ? ofCli : ofRunner)({ ...context, name });
  },
};

async function ofController(context: Context): Promise<void> {
  const { client, controllerNamespace: namespace, values } = context;
  const filter = {
    level: values.level,
    name: values.name,
    namespace: values['all-namespaces'] ? undefined : context.namespace,
  };
  const pods = [];
  for (const { spec } of await controllersOf(context)) {
    // Every replica, since only the leader's has anything to say.
    pods.push(...(await client.list(Pod, { namespace, labels: { matchLabels: spec?.selector.matchLabels } })));
  }
  const running = pods.filter(({ status }) => status?.phase === 'Running');
  if (running.length === 0) throw new Error(`no controller runs in ${namespace}: set --controller-namespace`);
  const read = async (pod: Pod): Promise<void> => {
    const container = pod.spec?.containers.find(({ name }) => ['manager', 'tofu-controller'].includes(name))?.name;
    for await (const line of linesOf(context, pod, container)) {
      const text = formatRecord(line, filter);
      if (text !== undefined) say(text);
    }
  };
  await Promise.all(running.map(read));
}

async function ofRunner(context: Context): Promise<void> {
  const ref = podRef(await objectOf(context));
  const timeoutMs = context.values.follow && !context.values.timeout ? Infinity : timeoutMsOf(context);
  const pod = await until({ subject: `the Pod ${ref.name}`, timeoutMs }, async () => {
    const found = await context.client.find(Pod, ref);
    return found && (isRunning(found) || hasEnded(found)) && found;
  });
  for await (const line of linesOf(context, pod, CONTAINER)) say(formatRecord(line, {}) ?? line);
}

async function ofCli(context: Context): Promise<void> {
  const log = await load(context.client, debugLogLocation(await objectOf(context)));
  if (!log) throw new Error('there is no debug log: set TF_LOG or TF_LOG_PROVIDER in spec.runnerPodTemplate.spec.env');
  say(log.contents.toString().trimEnd());
}

async function* linesOf({ client, values }: Context, { metadata }: Pod, container?: string): AsyncGenerator<string> {
  const { follow, tail, since, 'since-time': sinceTime } = values;
  const query = new URLSearchParams({
    ...(container && { container }),
    ...(follow && { follow: 'true' }),
    ...(tail !== undefined && tail !== '-1' && { tailLines: tail }),
    ...(since && { sinceSeconds: String(Math.ceil(parseDuration(since) / 1000)) }),
    ...(sinceTime && { sinceTime }),
  });
  const path = `/api/v1/namespaces/${metadata.namespace ?? ''}/pods/${metadata.name}/log?${query.toString()}`;
  const body = await client.stream({
    method: 'GET',
    path,
    resource: 'pods/log',
    accept: '*/*',
    signal: new AbortController().signal,
  });
  yield* createInterface({ input: Readable.from(body, { objectMode: false }) });
}
