import { footprintOf, type Footprint } from '@pentad/sandbox';
import type { Subject } from './subject.ts';
import type { Check } from './workload.ts';

// Above what the garbage collector's rhythm and a busy connection pool account for.
const ALLOWED: Pick<Footprint, 'residentMiB' | 'sockets'> = { residentMiB: 25, sockets: 10 };

/** Follows one provider's leader while it is spared, to tell whether it grows. */
export class Growth {
  readonly #subject: Subject;
  readonly #samples = new Map<number, Footprint[]>();

  constructor(subject: Subject) {
    this.#subject = subject;
  }

  sample(): void {
    const pid = this.#subject.replicas.leader?.pid;
    if (pid !== undefined) this.#samples.set(pid, [...(this.#samples.get(pid) ?? []), footprintOf(pid)]);
  }

  get summary(): string {
    const change = (measure: keyof typeof ALLOWED): string => this.#medians(measure).map(Math.round).join(' → ');
    return `${change('residentMiB')} MiB, ${change('sockets')} sockets`;
  }

  get checks(): Check[] {
    return (['residentMiB', 'sockets'] as const).map((measure) => ({
      name: `${measure === 'sockets' ? 'the number of sockets' : 'memory'} stays flat`,
      problems: () => {
        const [middle, last] = this.#medians(measure);
        return last - middle <= ALLOWED[measure] ? [] : [`it went from ${middle} to ${last}`];
      },
      // The samples are changed: a leak cannot be put into a shipped bundle.
      sabotage: () => this.#longest().forEach((sample, index) => (sample[measure] += index * ALLOWED[measure] * 2)),
    }));
  }

  #longest(): Footprint[] {
    return [...this.#samples.values()].reduce((a, b) => (b.length > a.length ? b : a), []);
  }

  /** Of the middle and of the last third. The first is warm-up. */
  #medians(measure: keyof typeof ALLOWED): [number, number] {
    const values = this.#longest().map((sample) => sample[measure]);
    const third = Math.floor(values.length / 3);
    const median = (part: number[]): number => part.sort((a, b) => a - b)[part.length >> 1] ?? NaN;
    return [median(values.slice(third, 2 * third)), median(values.slice(2 * third))];
  }
}
