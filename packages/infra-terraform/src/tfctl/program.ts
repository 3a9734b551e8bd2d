import { parseArgs } from 'node:util';
import { closestName } from '@pentad/shared-runtime/data';
import { breakGlass } from './break-glass.ts';
import { say, type Command } from './command.ts';
import { completionOf } from './completion.ts';
import { connect } from './connection.ts';
import { INSTALLATION_COMMANDS } from './installation.ts';
import { get } from './listing.ts';
import { logs } from './logs.ts';
import { OBJECT_COMMANDS } from './objects.ts';
import { COMMAND_OPTIONS, describeOptions, GLOBAL_OPTIONS, type Values } from './options.ts';
import { PLAN_COMMANDS } from './plans.ts';
import { STATE_COMMANDS } from './state.ts';

const COMMANDS: Record<string, Command> = {
  get,
  ...PLAN_COMMANDS,
  ...OBJECT_COMMANDS,
  ...STATE_COMMANDS,
  'break-glass': breakGlass,
  logs,
  ...INSTALLATION_COMMANDS,
  completion: {
    argument: 'SHELL',
    description: 'Print the completion script for bash, zsh, fish or powershell',
    print: ({ name }) => say(completionOf(name, Object.keys(COMMANDS))),
  },
};

export async function runTfctl(args: string[], { isPlugin }: { isPlugin: boolean }): Promise<void> {
  const program = isPlugin ? 'kubectl tf' : 'tfctl';
  const { positionals: words } = parseArgs({ args, options: GLOBAL_OPTIONS, strict: false });
  const asksForHelp = words[0] === 'help';
  const [title, command] = findCommand(words.slice(Number(asksForHelp)), program) ?? [];
  if (title === undefined || !command) {
    say(...overview(program));
    return;
  }
  const own = Object.fromEntries((command.options ?? []).map((option) => [option, COMMAND_OPTIONS[option]]));
  const parsed = parseArgs({ args, options: { ...GLOBAL_OPTIONS, ...own }, allowPositionals: true });
  const values = parsed.values as Values;
  const usage = `${program} ${title} ${command.argument ?? ''}`.trim();
  if (asksForHelp || values.help) {
    say(`Usage: ${usage}`, '', command.description, '', ...describeOptions(own));
    return;
  }

  const given = parsed.positionals.slice(title.split(' ').length);
  // tofu-controller's tfctl shows one object only for `get get NAME`.
  const [name = '', ...spare] = title === 'get' && given.length === 2 && given[0] === 'get' ? given.slice(1) : given;
  const isWanted = name === '' ? !command.argument || command.argument.startsWith('[') : command.argument;
  if (!isWanted || spare.length > 0) throw new Error(`usage: ${usage}`);
  const fluxNamespace = (process.env.FLUX_SYSTEM_NAMESPACE ?? '') || 'flux-system';
  if (command.print && (!command.run || values.export)) {
    command.print({ values, name, namespace: values.namespace ?? fluxNamespace });
    return;
  }

  const { client, namespace: ofContext = 'default' } = await connect(values);
  const namespace = values.namespace ?? (isPlugin ? ofContext : fluxNamespace);
  const controllerNamespace = values['controller-namespace'] ?? fluxNamespace;
  try {
    await command.run?.({ client, namespace, controllerNamespace, values, name });
  } finally {
    await client.close();
  }
}

function findCommand([first, second]: string[], program: string): [string, Command] | undefined {
  if (first === undefined) return undefined;
  const found = Object.entries(COMMANDS).find(
    ([title, { aliases = [] }]) => [title, ...aliases].includes(first) || title === `${first} ${second ?? ''}`,
  );
  if (found) return found;
  const titles = Object.keys(COMMANDS);
  const near = titles.filter((title) => title.startsWith(`${first} `)).join('" or "') || closestName(first, titles);
  throw new Error(`unknown command "${first}"; ${near ? `did you mean "${near}"?` : `${program} --help lists them`}`);
}

function overview(program: string): string[] {
  const commands = Object.entries(COMMANDS).map(
    ([title, { argument = '', description }]) => `  ${`${title} ${argument}`.padEnd(22)} ${description}`,
  );
  return [
    `Usage: ${program} COMMAND [flags]`,
    '',
    'Commands:',
    ...commands,
    '',
    'Flags:',
    ...describeOptions(GLOBAL_OPTIONS),
  ];
}
