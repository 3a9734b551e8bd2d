import { refersTo } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import { decodeSecretData } from '../api/secret-data.ts';
import { describeError, SetupError } from '../base/errors.ts';
import { valueAt } from '../base/json.ts';
import { createLogger } from '../base/logger.ts';
import { Redactor } from '../base/redactor.ts';
import type { Client } from '../client/client.ts';
import { connectCommand } from '../client/connect-command.ts';
import { DryRun } from '../client/dry-run.ts';
import type { Reconciler, Step } from '../controller/reconciler.ts';
import { flag } from '../flags/flag.ts';
import { describeFlags, parseFlags } from '../flags/parse.ts';
import { STANDARD_FLAGS } from '../flags/standard.ts';
import { Manager } from '../manager/manager.ts';
import type { Provider } from '../provider/provider.ts';
import type { Command, Host } from '../provider/run.ts';
import { convert } from '../webhook/conversion.ts';
import { describeObject, type PlannedChange } from './change.ts';
import { DIFF_FORMATS, formatChanges } from './format.ts';
import { readInstallation, requireInstalledVersion } from './installation.ts';
import { readManifests } from './manifests.ts';
import { Preview } from './preview.ts';
import { propose, withOwner, type Proposal } from './proposals.ts';

export interface DiffOptions {
  /** The variables that are taken from the controller's Deployment, unless they are set here. */
  env?: readonly string[];
  /** What no controller's `preview` shows, such as the effect of a template. `client` sees the proposals. It must show no secret. */
  explain?(
    proposals: readonly Proposal[],
    scope: { client: Client; stored: Client; namespace: string },
  ): AsyncIterable<PlannedChange>;
}

/** As kubectl's. */
export const DIFF_EXIT = { same: 0, differs: 1, failed: 2 };

const FLAG_SET = {
  flags: {
    help: STANDARD_FLAGS.help,
    kubeconfig: STANDARD_FLAGS.kubeconfig,
    context: flag.string('', "The kubeconfig's context to use."),
    namespace: flag.string('', 'Look only at this namespace, and put manifests that name none there.'),
    filename: flag.list('Files or folders of manifests, or - for the standard input.'),
    recursive: flag.boolean(false, 'Read the folders in those folders too.'),
    output: flag.choice(DIFF_FORMATS, 'Form of the report.'),
  },
  aliases: { h: 'help', n: 'namespace', f: 'filename', R: 'recursive', o: 'output' },
};

/** The `diff` command. It runs each controller's `preview` on clients that write nothing. */
export function diffCommand(provider: Provider, options: DiffOptions = {}): Command {
  return {
    usage: '[-f FILE]... [-n NAME] [-o text|json|markdown] [-- CONTROLLER FLAGS]',
    description:
      "Say what these manifests would change, or with none what the controller's next pass would. Exits with 1 if anything.",
    plan: (args, host) => plan({ provider, options, host }, args),
    async run(args, host) {
      try {
        const { values } = parseFlags(FLAG_SET, args);
        if (values.help) {
          process.stdout.write(`${this.description}\n\n${describeFlags(FLAG_SET)}`);
          return DIFF_EXIT.same;
        }
        const changes = await plan({ provider, options, host }, args);
        process.stdout.write(formatChanges(changes, values.output));
        return changes.length > 0 ? DIFF_EXIT.differs : DIFF_EXIT.same;
      } catch (error) {
        process.stderr.write(`${provider.name}: ${describeError(error)}\n`);
        return DIFF_EXIT.failed;
      }
    },
  };
}

/** Lets `diff` run a controller. By default its own `reconcile`, which must then heed `run.announce`. */
export function withPreview<T extends KubeObject>(
  reconciler: Reconciler<T>,
  preview: Step<T> = reconciler.reconcile,
): Reconciler<T> {
  return { ...reconciler, preview };
}

/** The variable that holds more of a controller's flags, for `diff`. */
export function flagsVariable(provider: string): string {
  return `PENTAD_FLAGS_${provider.toUpperCase().replaceAll('-', '_')}`;
}

async function plan(
  { provider, options, host }: { provider: Provider; options: DiffOptions; host: Host },
  args: string[],
): Promise<PlannedChange[]> {
  const { values, positionals } = parseFlags(FLAG_SET, args);
  const hasFiles = values.filename.length > 0;
  const manifests = hasFiles ? await readManifests(values.filename, values) : [];
  const { client: stored, cluster, userAgent } = await connectCommand(provider, values);
  if (hasFiles) await requireInstalledVersion(stored, provider);
  const installed = await readInstallation(stored, provider, options.env ?? []);
  const typed = [...(process.env[flagsVariable(provider.name)]?.split(/\s+/).filter(Boolean) ?? []), ...positionals];
  // A shard's limits are dropped: another shard has the rest.
  const scope = [`--namespace=${values.namespace}`, '--watch-filter='];
  const parsed = parseFlags(provider.flagSet, [
    ...(provider.install.args ?? []).filter((arg) => !arg.includes('${')),
    ...installed.args,
    ...typed,
    ...scope,
  ]);
  if (parsed.positionals.length > 0)
    throw new SetupError(`unexpected argument "${parsed.positionals.join(' ')}": name files with -f`);

  const dryRun = new DryRun();
  const manager = new Manager({
    ...{ name: provider.fieldManager, userAgent, cluster, dryRun, namespace: values.namespace },
    log: createLogger({ level: 'silent' }),
    env: { POD_NAMESPACE: provider.install.namespace, ...installed.env, ...process.env },
  });
  await host.setup(manager, parsed);
  await using opened = new AsyncDisposableStack();
  opened.use(await manager.snapshot());
  const preview = new Preview(manager, { everything: !hasFiles });
  const { proposals, changes } = await propose(stored, manifests, values.namespace || (cluster.namespace ?? 'default'));
  const shown = show(manager, provider, proposals);
  const explained = await Array.fromAsync(
    options.explain?.(shown.proposals, { client: manager.client, stored, namespace: values.namespace }) ?? [],
  );
  const planned = [...shown.unseen, ...explained, ...redacted(await preview.changes(), { dryRun, manager })];
  if (installed.doubt && typed.length === 0 && planned.length > 0) {
    process.stderr.write(`${provider.name}: ${installed.doubt}, so this assumes the default flags\n`);
  }
  return [...changes, ...planned];
}

/** Puts the proposals into the manager's caches, in the versions that its controllers read. */
function show(
  manager: Manager,
  provider: Provider,
  given: readonly Proposal[],
): { proposals: Proposal[]; unseen: PlannedChange[] } {
  const unseen: PlannedChange[] = [];
  const all = given.map(({ after }) => after);
  const proposals = given.flatMap(({ kind, before, after }) => {
    const own = provider.resources.find((resource) => refersTo(after, resource));
    const read = own ?? manager.cache.kinds.find((each) => refersTo(after, each)) ?? kind;
    if (!own && read.version !== kind.version) {
      const target = describeObject(after);
      unseen.push({
        action: 'unknown',
        target,
        by: target,
        reason: `Write it as ${read.apiVersion} to see what follows`,
      });
      return [];
    }
    const controllers = manager.reconcilers.filter((reconciler) => own && refersTo(after, reconciler.for.kind));
    if (controllers.some(({ status }) => status) && !controllers.some(({ preview }) => preview)) {
      const target = describeObject(after);
      unseen.push({ action: 'unknown', target, by: target, reason: 'Its controller has no preview' });
    }
    const [old, wanted] = [before, withOwner(after, all)].map((each) =>
      each && own ? convert(own, each, own.apiVersion) : each,
    );
    return wanted ? [{ kind: read, before: old, after: manager.client.pretend(read, old, wanted) }] : [];
  });
  return { proposals, unseen };
}

/** Hides the value of each Secret that was touched, unless an object of ours shows that value to everyone. */
function redacted(
  changes: readonly PlannedChange[],
  { dryRun, manager }: { dryRun: DryRun; manager: Manager },
): PlannedChange[] {
  const specs = manager.reconcilers.flatMap((reconciler) => (reconciler.preview ? reconciler.for.list() : []));
  const open = JSON.stringify(specs.map((object) => valueAt(object, ['spec'])));
  const redactor = new Redactor();
  for (const value of new Set(dryRun.secrets.flatMap((secret) => Object.values(decodeSecretData(secret))))) {
    if (!open.includes(JSON.stringify(value))) redactor.add(value);
  }
  return changes.map(({ reason, diff, ...change }) => ({
    ...change,
    reason: reason && redactor.redact(reason),
    diff: diff && redactor.redact(diff),
  }));
}
