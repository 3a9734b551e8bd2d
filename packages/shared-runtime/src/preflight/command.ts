import type { Resource } from '../api/resource.ts';
import { systemClock } from '../base/clock.ts';
import { SetupError } from '../base/errors.ts';
import { createLogger } from '../base/logger.ts';
import { Client } from '../client/client.ts';
import { loadClusterConfig } from '../client/config.ts';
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
    namespace: flag.string('', 'Look only at objects in this namespace.'),
    output: flag.choice(['table', 'json'], 'Form of the report.'),
  },
  aliases: { h: 'help', n: 'namespace', o: 'output' },
};

export function preflightCommand(provider: Subject, preflight: Preflight): Command {
  return {
    usage: '[--kubeconfig FILE] [--namespace NAME] [--output table|json]',
    description: `Read a cluster, and report what replacing its Go controller would mean. Exits with ${BLOCKED} on a blocker.`,
    async run(args) {
      const { values, positionals } = parseFlags(FLAG_SET, args);
      if (positionals.length > 0) throw new SetupError(`unexpected argument "${positionals.join(' ')}"`);
      if (values.help) {
        process.stdout.write(`${this.description}\n\n${describeFlags(FLAG_SET)}`);
        return 0;
      }
      const client = Client.connect(await loadClusterConfig(values.kubeconfig, process.env), {
        clock: systemClock,
        log: createLogger({ level: 'error' }),
        env: process.env,
        fieldManager: provider.name,
        userAgent: `${provider.name}/${provider.version}`,
      });
      const survey = new Survey(client, values.namespace || undefined);
      const findings = sortFindings([
        ...(await Array.fromAsync(commonFindings(survey, provider))),
        ...(await Array.fromAsync(preflight(survey))),
      ]);
      process.stdout.write(
        values.output === 'json' ? `${JSON.stringify(findings, null, 2)}\n` : formatFindings(findings),
      );
      return findings.some(({ level }) => level === 'blocker') ? BLOCKED : 0;
    },
  };
}
