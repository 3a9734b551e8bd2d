import { isWait, type Step } from './tracer.ts';

/** Each from the top to the object that is at fault. */
export function rootCauses(top: Step): Step[][] {
  const paths = pathsFrom(top);
  const best = Math.min(...paths.map(rankOf));
  return paths.filter((path) => rankOf(path) === best);
}

/** An object that cannot be read explains nothing, so the path may end before it. */
function pathsFrom(step: Step): Step[][] {
  const visible = step.causes.filter(({ state }) => state !== 'Hidden');
  const below = visible.flatMap(pathsFrom).map((path) => [step, ...path]);
  // A pause holds up all below it, whatever they say.
  if (step.state === 'Paused') return [[step], ...below.filter((path) => path.at(-1)?.state !== 'Paused')];
  if (below.length > 0) return below;
  return step.state ? [[step]] : [];
}

/** A fault outranks a mere wait. */
function rankOf(path: readonly Step[]): number {
  const last = path.at(-1);
  return last && last.state !== 'NeedsApproval' && isWait(last) ? 1 : 0;
}
