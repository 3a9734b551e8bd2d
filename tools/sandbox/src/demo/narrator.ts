import type { Sandbox } from '../sandbox.ts';

/** Tells a newcomer what is awaited, what happened and how long it took. */
export class Narrator {
  readonly #print: (line: string) => void;
  readonly #sandbox: () => Sandbox;

  constructor(print: (line: string) => void, sandbox: () => Sandbox) {
    this.#print = print;
    this.#sandbox = sandbox;
  }

  chapter(title: string): void {
    this.#print(`\n== ${title}`);
  }

  say(text: string): void {
    for (const line of text.trimEnd().split('\n')) this.#print(`  ${line}`.trimEnd());
  }

  /** Announces `doing`, does it once, and reports the outcome that it returns. */
  async step(doing: string, work: () => Promise<string>): Promise<void> {
    this.say(`${doing} ...`);
    const startedAt = performance.now();
    const elapsed = (): string => `${((performance.now() - startedAt) / 1000).toFixed(1)} s`;
    try {
      this.say(`  ok: ${await work()} (${elapsed()})`);
    } catch (error) {
      this.say(`  FAILED after ${elapsed()}`);
      throw error;
    }
  }

  /** Repeats `check` until it returns what happened. Until then it returns `false`, or throws. */
  until(awaited: string, check: () => Promise<string | false>, timeoutMs = 180_000): Promise<void> {
    return this.step(`Waiting for ${awaited}`, () => this.#sandbox().eventually(check, { timeoutMs }));
  }

  /** Shows a kubectl command and its output. */
  async kubectl(...args: string[]): Promise<void> {
    const { code, stdout, stderr } = await this.#sandbox().kubectl(args);
    this.say(`\n$ kubectl ${args.join(' ')}\n${stdout}${stderr}`);
    this.#print('');
    if (code !== 0) throw new Error(`kubectl ${args.join(' ')} failed`);
  }
}
