import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import {
  describeObject,
  DIFF_EXIT,
  formatChanges,
  plannedChangeSchema,
  propose,
  readManifests,
  type DIFF_FORMATS,
  type PlannedChange,
  type Proposal,
} from '@pentad/shared-runtime';
import { jsonEqual, tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { Catalog } from '../cluster/catalog.ts';
import type { ClusterFlags, Session } from '../cluster/session.ts';

export interface DiffFlags extends ClusterFlags {
  filename?: string[];
  recursive?: boolean;
  output: (typeof DIFF_FORMATS)[number];
}

const BUNDLE = path.join('dist', 'main.mjs');

export async function diff(session: Session, flags: DiffFlags): Promise<number> {
  const { client, catalog, namespace } = session;
  const manifests = flags.filename && (await readManifests(flags.filename, flags));
  const { proposals, changes } = await propose(client, manifests ?? [], namespace);
  const passed = (['kubeconfig', 'context', 'namespace'] as const).flatMap((name) =>
    flags[name] ? [`--${name}=${flags[name]}`] : [],
  );
  const request = {
    args: [...passed, ...(manifests ? ['--filename=-'] : [])],
    input: JSON.stringify({ items: manifests }),
  };
  const providers = manifests && proposals.length === 0 ? [] : catalog.providers;
  const answers = await Promise.all(providers.map((provider) => ask(provider, request)));
  const all = [...changes, ...beyondUs(catalog, proposals), ...answers.flatMap((answer) => answer.changes)];
  const distinct = new Map(all.map((change) => [JSON.stringify(change), change]));
  process.stdout.write(formatChanges([...distinct.values()], flags.output));
  if (catalog.unguided.length > 0 || answers.some(({ hasFailed }) => hasFailed)) return DIFF_EXIT.failed;
  return distinct.size > 0 ? DIFF_EXIT.differs : DIFF_EXIT.same;
}

/** What other controllers will make of a change is theirs to say. */
function beyondUs(catalog: Catalog, proposals: readonly Proposal[]): PlannedChange[] {
  const foreign = proposals.filter(({ kind, before, after }) => {
    const known = catalog.find(kind);
    return known?.isReported && !known.isPentads && !jsonEqual(valueAt(before, ['spec']), valueAt(after, ['spec']));
  });
  const reason = 'What its own controller does next, such as replacing Machines, is not predicted';
  return [
    ...foreign.map(({ after }) => ({ target: describeObject(after), reason })),
    ...catalog.unguided.map(({ kind }) => ({
      target: `every ${kind}`,
      reason: 'You may not read its CRD, which names its provider',
    })),
  ].map((change) => ({ action: 'unknown', ...change }));
}

async function ask(
  provider: string,
  { args, input }: { args: string[]; input: string },
): Promise<{ changes: PlannedChange[]; hasFailed?: boolean }> {
  const failed = (reason: string): { changes: PlannedChange[]; hasFailed: boolean } => ({
    changes: [{ action: 'unknown', target: `all that ${provider} would do`, reason }],
    hasFailed: true,
  });
  const bundle = findBundle(provider);
  if (!bundle) return failed(`The command ${provider} is not on PATH: install it`);
  const child = spawn(process.execPath, [bundle, 'diff', '--output=json', ...args]);
  // A command that fails early does not read its input, and says why.
  child.stdin.on('error', () => undefined).end(input);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const changes = z.array(plannedChangeSchema).safeParse(tryParseJson(stdout)).data;
  if (!changes) return failed(stderr.trim() || 'Its diff command gave no answer');
  process.stderr.write(stderr);
  // Each also reports the manifests' own changes.
  return { changes: changes.filter(({ by }) => by !== undefined) };
}

/** The name comes from the cluster, so only a provider's bundle is ever run, and no other program of that name. */
function findBundle(provider: string): string | undefined {
  const onPath = (process.env.PATH ?? '')
    .split(path.delimiter)
    .filter(Boolean)
    .map((folder) => path.join(folder, provider));
  const beside = path.join(import.meta.dirname, '../..', provider, BUNDLE);
  return [beside, ...onPath]
    .filter(existsSync)
    .map((file) => realpathSync(file))
    .find((file) => file.endsWith(path.join(path.sep, provider, BUNDLE)));
}
