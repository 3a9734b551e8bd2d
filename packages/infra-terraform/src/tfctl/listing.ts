import { truncate } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { parse } from 'yaml';
import { parseExactJson } from '../api/exact-json.ts';
import { REASON } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { objectOf, readyOf, say, type Command } from './command.ts';

type Columns = Record<string, (object: Terraform) => string | boolean>;

const MAX_MESSAGE_LENGTH = 120;
const UNITS = Object.entries({ year: 31_536_000, week: 604_800, day: 86_400, hour: 3600, minute: 60 });

const READINESS: Columns = {
  NAME: ({ metadata }) => metadata.name,
  READY: (object) => readyOf(object).status ?? 'Unknown',
  MESSAGE: (object) => truncate(readyOf(object).message?.split('\n', 1).join() ?? '', MAX_MESSAGE_LENGTH),
};

function changesOf({ status }: Terraform): string {
  const { pending, changes } = status?.plan ?? {};
  return pending && changes ? `+${changes.add} ~${changes.change} -${changes.destroy}` : '';
}

const OF_MANY: Columns = {
  NAMESPACE: ({ metadata }) => metadata.namespace ?? '',
  ...READINESS,
  'PLAN PENDING': ({ status }) => Boolean(status?.plan?.pending),
  AGE({ metadata }) {
    const seconds = Math.max(0, Date.now() - Date.parse(metadata.creationTimestamp ?? '')) / 1000;
    const [unit, size] = UNITS.find(([, each]) => seconds >= each) ?? ['second', 1];
    const count = Math.floor(seconds / size);
    return `${count} ${unit}${count === 1 ? '' : 's'}`;
  },
  CHANGES: changesOf,
};

const OF_ONE: Columns = {
  ...READINESS,
  'DRIFT DETECTED'(object) {
    const { pending, isDriftDetectionPlan } = object.status?.plan ?? {};
    return readyOf(object).reason === REASON.driftDetected || Boolean(pending && isDriftDetectionPlan);
  },
  SUSPENDED: ({ spec }) => spec.suspend ?? false,
  CHANGES: changesOf,
};

export function sayTable(rows: string[][]): void {
  const widths = (rows[0] ?? []).map((_title, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  say(
    ...rows.map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('\t')
        .trimEnd(),
    ),
  );
}

export const get: Command = {
  argument: '[NAME]',
  description: 'List Terraform objects, or show one',
  options: ['all-namespaces', 'output'],
  async run(context) {
    const { name, values } = context;
    const { output } = values;
    if (output !== undefined && output !== 'json' && output !== 'yaml') throw new Error('--output is json or yaml');
    const client = context.client.with({ parse: parseExactJson });
    const namespace = values['all-namespaces'] ? undefined : context.namespace;
    const objects = name ? [await objectOf({ ...context, client })] : await client.list(Terraform, { namespace });
    if (output) {
      for (const { metadata } of objects) Reflect.deleteProperty(metadata, 'managedFields');
      const json = JSON.stringify(name ? objects[0] : { apiVersion: 'v1', kind: 'List', items: objects }, undefined, 2);
      process.stdout.write(output === 'json' ? `${json}\n` : formatYamlDocuments([parse(json, { intAsBigInt: true })]));
      return;
    }
    if (objects.length === 0) {
      say(`No resources found${namespace ? ` in ${namespace} namespace` : ''}`);
      return;
    }
    const columns = name ? OF_ONE : OF_MANY;
    sayTable([
      Object.keys(columns),
      ...objects.map((object) => Object.values(columns).map((cell) => String(cell(object)))),
    ]);
  },
};
