import { describeError, DIFF_EXIT, DIFF_FORMATS, printable } from '@pentad/shared-runtime';
import { Argument, Command, CommanderError, Option } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { openSession, type ClusterFlags, type Session } from './cluster/session.ts';
import { approve, plan } from './commands/approval.ts';
import { completionScript, SHELLS } from './commands/completion.ts';
import { diff, type DiffFlags } from './commands/diff.ts';
import { status, type StatusFlags } from './commands/status.ts';
import { why } from './commands/why.ts';
import { DATA_FORMATS, type DataFormat } from './output.ts';

const TARGET = 'KIND/NAME, such as cluster/prod';
let failure = 1;

const program = new Command('pentad')
  .description(manifest.description)
  .version(manifest.version)
  .option('--kubeconfig <file>', 'the kubeconfig to use')
  .option('--context <name>', "the kubeconfig's context to use")
  .option('-n, --namespace <name>', "by default the context's")
  .configureHelp({ showGlobalOptions: true })
  .hook('preSubcommand', (_, command) => {
    // For diff, as for kubectl's, 1 means that there are changes.
    if (command.name() === 'diff') failure = DIFF_EXIT.failed;
  })
  .exitOverride();

const output = (formats: readonly string[]): Option =>
  new Option('-o, --output <format>', 'the form of the answer').choices(formats).default('text');

async function onCluster(work: (session: Session) => Promise<number>): Promise<void> {
  process.exitCode = await work(await openSession(program.opts<ClusterFlags>()));
}

program
  .command('status')
  .description('list all that is not ready, is paused, is being deleted or waits for a person')
  .option('-A, --all-namespaces', 'look at every namespace')
  .option('-w, --watch', 'then print each change')
  .addOption(output(DATA_FORMATS))
  .action((flags: StatusFlags) => onCluster((session) => status(session, flags)));

program
  .command('why')
  .description("follow an object's references and owners to the root cause")
  .argument('<object>', TARGET)
  .addOption(output(DATA_FORMATS))
  .action((target: string, flags: { output: DataFormat }) => onCluster((session) => why(session, target, flags)));

program
  .command('plan')
  .description('show the plan that waits for approval')
  .argument('<object>', 'KIND/NAME, such as terraform/network')
  .addOption(output(DATA_FORMATS))
  .action((target: string, flags: { output: DataFormat }) => onCluster((session) => plan(session, target, flags)));

program
  .command('approve')
  .description('approve that plan')
  .argument('<object>', 'KIND/NAME, such as terraform/network')
  .argument('<plan>', 'its ID, as `pentad plan` shows it')
  .action((target: string, id: string) => onCluster((session) => approve(session, target, id)));

program
  .command('diff')
  .description("say what these manifests would change, or with none what the controllers' next passes would")
  .option('-f, --filename <path>', 'a file, a folder or - for the standard input', (file, files?: string[]) => [
    ...(files ?? []),
    file,
  ])
  .option('-R, --recursive', 'read the folders in those folders too')
  .addOption(output(DIFF_FORMATS))
  .action((flags: DiffFlags) => onCluster((session) => diff(session, { ...program.opts<ClusterFlags>(), ...flags })));

program
  .command('completion')
  .description('print a script that completes commands and flags')
  .addArgument(new Argument('<shell>').choices(SHELLS))
  .action((shell: (typeof SHELLS)[number]) => void process.stdout.write(completionScript(program, shell)));

// The reader has seen enough, as `head` does.
process.stdout.on('error', () => process.exit());
try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) process.stderr.write(`pentad: ${printable(describeError(error))}\n`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : failure;
}
// Open connections would keep the process, and exiting at once would cut a pipe's output off.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
