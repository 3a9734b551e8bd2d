import { Cache, createLogger, keyOf } from '@pentad/shared-runtime';
import { jsonEqual, sortedBy } from '@pentad/shared-runtime/data';
import { systemClock } from '@pentad/shared-runtime/time';
import { guideGaps, listReported } from '../cluster/listing.ts';
import type { Found, Session } from '../cluster/session.ts';
import { verdictOn, type Verdict } from '../health/verdict.ts';
import { ageOf, aligned, oneLine, print, styleState, warn, type DataFormat } from '../output.ts';

export interface StatusFlags {
  allNamespaces?: boolean;
  output: DataFormat;
  watch?: boolean;
}

interface Row extends Omit<Verdict, 'state'> {
  kind: string;
  namespace?: string;
  name: string;
  /** The last two only under `--watch`. */
  state: Verdict['state'] | 'Ready' | 'Gone';
}

export async function status(session: Session, flags: StatusFlags): Promise<number> {
  const namespace = flags.allNamespaces ? undefined : session.namespace;
  const { found, gaps } = await listReported(session, namespace);
  const rowOf = rowMaker(session);
  const troubled = found.map(rowOf).filter(({ state }) => state !== 'Ready');
  const rows = sortedBy(troubled, (row) => [row.namespace, row.kind, row.name].join(' '));
  const quiet = `Nothing ${gaps.length > 0 ? 'that could be read ' : ''}needs attention${namespace ? ` in the namespace ${namespace}` : ''}.\n`;
  print(flags.output, rows, () => (rows.length > 0 ? tableOf(rows, { ...flags, hasHeader: true }) : quiet));
  warn([...gaps, ...guideGaps(session)]);
  if (flags.watch) await follow(session, { ...flags, namespace, rows });
  return gaps.length > 0 && found.length === 0 ? 1 : 0;
}

function rowMaker({ catalog }: Session): (found: Found) => Row {
  const watched = new Map(catalog.reported.map((kind) => [kind, catalog.conditionsOf(kind)]));
  return (found) => {
    const { namespace, name } = found.object.metadata;
    const verdict = verdictOn(found, watched.get(found.kind) ?? []) ?? { state: 'Ready', reason: '', message: '' };
    return { kind: found.kind.kind, namespace, name, ...verdict };
  };
}

/** Prints a line whenever an object's verdict changes, until it is interrupted. */
async function follow(
  session: Session,
  flags: StatusFlags & { namespace: string | undefined; rows: Row[] },
): Promise<void> {
  const identityOf = (row: Row): string => `${row.kind} ${keyOf(row)}`;
  const shown = new Map(flags.rows.map((row) => [identityOf(row), row]));
  const rowOf = rowMaker(session);
  const log = createLogger({ level: 'silent' });
  const cache = new Cache({ client: session.client, clock: systemClock, log, namespace: flags.namespace });
  for (const kind of session.catalog.reported.filter(({ namespaced }) => namespaced || !flags.namespace)) {
    cache.informer(kind, { optional: true }).subscribe(({ type, object }) => {
      const row: Row = {
        ...rowOf({ kind, object }),
        ...(type === 'delete' && { state: 'Gone', reason: '', message: '' }),
      };
      const isWell = row.state === 'Ready' || row.state === 'Gone';
      if (isWell ? !shown.delete(identityOf(row)) : jsonEqual(shown.get(identityOf(row)), row)) return;
      if (!isWell) shown.set(identityOf(row), row);
      if (flags.output === 'yaml') process.stdout.write('---\n');
      print(flags.output, [row], () => tableOf([row], { ...flags, hasHeader: false }));
    });
  }
  cache.start(new AbortController().signal);
  await cache.whenStopped();
}

function tableOf(rows: readonly Row[], { allNamespaces, hasHeader }: StatusFlags & { hasHeader: boolean }): string {
  const now = Date.now();
  const header = ['STATE', 'NAMESPACE', 'KIND', 'NAME', 'SINCE', 'REASON', 'MESSAGE'];
  const body = rows.map(({ state, namespace = '-', kind, name, since, reason, message }) =>
    [state, namespace, kind, name, ageOf(since, now), reason || '-', message].map(oneLine),
  );
  const cells = aligned(
    [...(hasHeader ? [header] : []), ...body].map((row) => (allNamespaces ? row : row.toSpliced(1, 1))),
  );
  const lines = cells.map(([state = '', ...rest]) => [
    /^(STATE|Ready|Gone)/.test(state) ? state : styleState(state),
    ...rest,
  ]);
  return lines.map((line) => `${line.join('  ').trimEnd()}\n`).join('');
}
