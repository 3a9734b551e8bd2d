import { refOf } from '../api/object.ts';
import type { Resource } from '../api/resource.ts';
import { SetupError } from '../base/errors.ts';
import { connectCommand } from '../client/connect-command.ts';
import { isDestructive, type PlannedChange } from '../diff/change.ts';
import { flag } from '../flags/flag.ts';
import { describeFlags, parseFlags } from '../flags/parse.ts';
import { STANDARD_FLAGS } from '../flags/standard.ts';
import type { Rule } from '../provider/rules.ts';
import type { Command } from '../provider/run.ts';
import { commonFindings } from './common-findings.ts';
import { formatFindings, sortFindings, type Finding } from './finding.ts';
import { Survey } from './survey.ts';

/** What only the provider knows to look for. The runtime lists its objects, and checks their versions and fields. */
export type Preflight = (survey: Survey) => AsyncIterable<Finding>;

interface Subject {
  name: string;
  version: string;
  resources: readonly Resource[];
  rules: readonly Rule[];
}

const BLOCKED = 2;

const FLAG_SET = {
  flags: {
    help: STANDARD_FLAGS.help,
    kubeconfig: STANDARD_FLAGS.kubeconfig,
    context: flag.string('', "The kubeconfig's context to use."),
    namespace: flag.string('', 'Look only at objects in this namespace.'),
    'all-namespaces': flag.boolean(false, 'Look at all of them, as it does by default.'),
    diff: flag.boolean(false, 'Also list what the first pass would write. This reads the outside service too.'),
    output: flag.choice(['table', 'json'], 'Form of the report.'),
  },
  aliases: { h: 'help', n: 'namespace', A: 'all-namespaces', o: 'output' },
};

function findingOf(change: PlannedChange): Finding {
  const { action, target, by = target, reason } = change;
  const [kind = '', key = ''] = by.split(' ');
  const level = isDestructive(change) || action === 'refuse' || action === 'unknown' ? 'hazard' : 'change';
  return { level, kind, ...refOf(key), message: `First pass: ${action} ${target}${reason ? `: ${reason}` : ''}` };
}

export function preflightCommand(provider: Subject, preflight: Preflight): Command {
  return {
    usage: '[--kubeconfig FILE] [--context NAME] [--namespace NAME] [--diff] [--output table|json]',
    description: `Read a cluster, and report what replacing its Go controller would mean. Exits with ${BLOCKED} on a blocker.`,
    async run(args, host) {
      const { values, positionals } = parseFlags(FLAG_SET, args);
      if (positionals.length > 0) throw new SetupError(`unexpected argument "${positionals.join(' ')}"`);
      if (values.help) {
        process.stdout.write(`${this.description}\n\n${describeFlags(FLAG_SET)}`);
        return 0;
      }
      const { client } = await connectCommand(provider, values);
      const namespace = values['all-namespaces'] ? '' : values.namespace;
      const survey = new Survey(client, namespace || undefined);
      const scope = [`--kubeconfig=${values.kubeconfig}`, `--context=${values.context}`, `--namespace=${namespace}`];
      const firstPass = values.diff ? await host.commands.diff?.plan?.(scope, host) : [];
      if (!firstPass) throw new SetupError('this provider has no diff');
      const findings = sortFindings([
        ...(await Array.fromAsync(commonFindings(survey, provider))),
        ...(await Array.fromAsync(preflight(survey))),
        ...firstPass.map(findingOf),
      ]);
      process.stdout.write(
        values.output === 'json' ? `${JSON.stringify(findings, null, 2)}\n` : formatFindings(findings),
      );
      return findings.some(({ level }) => level === 'blocker') ? BLOCKED : 0;
    },
  };
}
