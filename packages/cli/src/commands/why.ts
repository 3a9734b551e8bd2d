import { styleText } from 'node:util';
import { keyOf, printable, truncate } from '@pentad/shared-runtime';
import { guideGaps } from '../cluster/listing.ts';
import { targetOf, type Session } from '../cluster/session.ts';
import { rootCauses } from '../health/causes.ts';
import { Tracer, type Step } from '../health/tracer.ts';
import { oneLine, print, styleState, warn, type DataFormat } from '../output.ts';

/** Of a hundred Machines with one fault, the first few tell it all. */
const MAX_ALIKE = 3;
const MAX_TREE_MESSAGE = 100;

export async function why(session: Session, target: string, { output }: { output: DataFormat }): Promise<number> {
  const { kind, ref } = targetOf(session, target);
  const tracer = new Tracer(session);
  const tree = await tracer.trace({ kind, object: await session.client.get(kind, ref) });
  const paths = rootCauses(tree);
  const bare = paths.map((path) => path.map(({ causes, ...step }) => step));
  print(output, { tree, rootCauses: bare }, () => explain(tree, paths, { hasGaps: tracer.gaps.size > 0 }));
  warn([...tracer.gaps, ...guideGaps(session)]);
  return 0;
}

function explain(tree: Step, paths: Step[][], { hasGaps }: { hasGaps: boolean }): string {
  const nameOf = (step: Step): string => `${step.kind} ${step.namespace === tree.namespace ? step.name : keyOf(step)}`;
  const caution = hasGaps ? ', as far as that could be read' : '';
  if (paths.length === 0)
    return `Nothing is wrong with ${nameOf(tree)}, or with what it owns or refers to${caution}.\n`;
  const lines = (step: Step): string[] => {
    const words = truncate(
      oneLine([step.reason !== step.state && step.reason, step.message].filter(Boolean).join(': ')),
      MAX_TREE_MESSAGE,
    );
    const { shown, left } = firstFew(step.causes, faultOf);
    const branches = [...shown.map(lines), ...(left > 0 ? [[`and ${left} more like these`]] : [])];
    const below = branches.flatMap((branch, index) => {
      const [first, rest] = index === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      return branch.map((line, row) => (row === 0 ? first : rest) + line);
    });
    return [[nameOf(step), step.state && styleState(step.state), words].filter(Boolean).join('  '), ...below];
  };
  const { shown, left } = firstFew(paths, (path) => faultOf(path.at(-1) ?? tree));
  const causes = shown.map((path) => {
    const last = path.at(-1) ?? tree;
    const approval =
      last.state === 'NeedsApproval'
        ? `\nSee it with: pentad plan ${last.kind}/${last.name} -n ${last.namespace ?? ''}`
        : '';
    return printable(`${path.map(nameOf).join(' → ')}: ${last.message || (last.reason ?? '')}${approval}`).replaceAll(
      '\n',
      '\n    ',
    );
  });
  const heading = styleText('bold', paths.length > 1 ? 'Root causes' : 'Root cause');
  const more = left > 0 ? [`and ${left} more like these`] : [];
  return `${lines(tree).join('\n')}\n\n${heading}:\n${[...causes, ...more].map((line) => `  ${line}\n`).join('')}`;
}

function faultOf({ kind, reason, causes }: Step): string {
  return `${kind} ${reason ?? ''} (${[...new Set(causes.map(faultOf))].join()})`;
}

function firstFew<T>(items: readonly T[], sortOf: (item: T) => string): { shown: T[]; left: number } {
  const shown = [...Map.groupBy(items, sortOf).values()].flatMap((alike) => alike.slice(0, MAX_ALIKE));
  return { shown, left: items.length - shown.length };
}
