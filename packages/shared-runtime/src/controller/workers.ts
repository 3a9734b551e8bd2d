/** Counts the runs that hold one of a pool's workers. */
export class Workers {
  readonly #size: number;
  readonly #onRoom: () => void;
  readonly #returning: (() => void)[] = [];
  #busy = 0;

  constructor(size: number, onRoom: () => void) {
    this.#size = size;
    this.#onRoom = onRoom;
  }

  get hasRoom(): boolean {
    return this.#busy < this.#size;
  }

  take(): void {
    this.#busy++;
  }

  /** A run that has already begun goes before those in the queue. */
  release(): void {
    const next = this.#busy <= this.#size ? this.#returning.shift() : undefined;
    if (next) next();
    else {
      this.#busy--;
      this.#onRoom();
    }
  }

  /** After a wait that fails, the run only has its failure to report, which need not wait for a worker. */
  readonly without = async <R>(wait: () => Promise<R>): Promise<R> => {
    this.release();
    const result = await wait().catch((error: unknown) => {
      this.take();
      throw error;
    });
    if (this.hasRoom) this.take();
    else await new Promise<void>((resolve) => this.#returning.push(resolve));
    return result;
  };
}
