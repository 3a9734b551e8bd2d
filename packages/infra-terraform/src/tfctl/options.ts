import type { parseArgs } from 'node:util';

interface Option {
  type: 'string' | 'boolean';
  short?: string;
  multiple?: boolean;
  description: string;
}

const text = (description: string, short?: string): { type: 'string'; description: string; short?: string } => ({
  type: 'string',
  description,
  ...(short && { short }),
});
const toggle = (description: string, short?: string): { type: 'boolean'; description: string; short?: string } => ({
  type: 'boolean',
  description,
  ...(short && { short }),
});

/** As kubectl's, to which `break-glass` passes them on. */
export const CONNECTION_OPTIONS = {
  kubeconfig: text('The kubeconfig file'),
  context: text('The context in it'),
  cluster: text("A cluster in it, in place of the context's"),
  user: text("A user in it, in place of the context's"),
  server: text("The API server's URL", 's'),
  token: text('A bearer token'),
  as: text('A user to act as'),
  'as-group': { ...text('A group to act as'), multiple: true },
  'as-uid': text('A UID to act as'),
  'certificate-authority': text("A file with the server's authority"),
  'client-certificate': text('A file with a client certificate'),
  'client-key': text('A file with its key'),
  'tls-server-name': text("The name in the server's certificate"),
  'insecure-skip-tls-verify': toggle('Trust any server'),
  'disable-compression': toggle('Ask for plain replies'),
  'request-timeout': text('The time for one request'),
  'cache-dir': text('Not used'),
} satisfies Record<string, Option>;

export const GLOBAL_OPTIONS = {
  namespace: text("By default $FLUX_SYSTEM_NAMESPACE or flux-system. As a kubectl plugin, the context's", 'n'),
  help: toggle('Show this help', 'h'),
  terraform: text('Not used'),
  ...CONNECTION_OPTIONS,
} satisfies Record<string, Option>;

/** Each command takes some of these. Two with one short name never meet. */
export const COMMAND_OPTIONS = {
  all: toggle('Every object in every namespace', 'A'),
  'all-namespaces': toggle('In every namespace', 'A'),
  output: text('json or yaml', 'o'),
  filename: text('The file', 'f'),
  yes: toggle('Do not ask', 'y'),
  wait: toggle('Wait for the result'),
  timeout: text('The longest wait, such as 10m'),
  'lock-id': text('The lock. By default the one that stopped the last pass'),
  source: text('KIND/NAME of a GitRepository, Bucket or OCIRepository'),
  path: text("The module's folder"),
  interval: text('The time between passes'),
  export: toggle('Only print'),
  version: text("The chart's version"),
  'controller-namespace': text("The controller's namespace. By default $FLUX_SYSTEM_NAMESPACE or flux-system"),
  level: text('Only records of this level'),
  name: text("Only this object's records"),
  follow: toggle('Keep reading', 'f'),
  tail: text('Only the last lines'),
  since: text('Only records newer than this, such as 5m'),
  'since-time': text('Only records after this time, in RFC 3339'),
  runner: toggle("The log of the object's runner, once there is one"),
  debug: toggle("The CLI's and the providers' log, which TF_LOG in the runner's env turns on"),
  workspace: text('For an object that does not exist'),
  force: toggle('Replace a state that holds resources, after saving it beside the file'),
} satisfies Record<string, Option>;

export type Values = ReturnType<
  typeof parseArgs<{ options: typeof GLOBAL_OPTIONS & typeof COMMAND_OPTIONS }>
>['values'];

export function describeOptions(options: Record<string, Option>): string[] {
  return Object.entries(options).map(([name, { type, short, description }]) => {
    const usage = `${short ? `-${short},` : '   '} --${name}${type === 'string' ? ' VALUE' : ''}`;
    return `  ${usage.padEnd(35)} ${description}`;
  });
}
