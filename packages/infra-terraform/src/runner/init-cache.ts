import { mkdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { typeOf } from './paths.ts';

const MADE_BY_INIT = ['.terraform', '.terraform.lock.hcl'];
/** After this, init runs again, so that `-upgrade` finds new providers and modules. */
const LIFETIME_MS = 3_600_000;

/** Carries what init made from one pass to the next, in a runner that stays. */
export class InitCache {
  readonly #folder: string;
  #entry: { key: string; madeAt: number } | undefined;
  /** The module's folder, while the files are there. */
  #lentTo: string | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Whether `directory` is now initialized. */
  async restore(key: string, directory: string): Promise<boolean> {
    if (this.#entry?.key !== key || performance.now() - this.#entry.madeAt > LIFETIME_MS) {
      this.#entry = undefined;
      return false;
    }
    await move(this.#folder, directory);
    this.#lentTo = directory;
    return true;
  }

  initialized(key: string, directory: string): void {
    this.#entry = { key, madeAt: performance.now() };
    this.#lentTo = directory;
  }

  /** After a failure, which another init may cure. */
  invalidate(): void {
    this.#entry = undefined;
  }

  /** Takes the files back before the module's folder goes. */
  async reclaim(): Promise<void> {
    const directory = this.#lentTo;
    this.#lentTo = undefined;
    if (directory === undefined) return;
    await rm(this.#folder, { recursive: true, force: true });
    await mkdir(this.#folder, { recursive: true });
    if (this.#entry) await move(directory, this.#folder);
  }
}

async function move(from: string, to: string): Promise<void> {
  for (const name of MADE_BY_INIT) {
    await rm(path.join(to, name), { recursive: true, force: true });
    if (await typeOf(path.join(from, name))) await rename(path.join(from, name), path.join(to, name));
  }
}
