import { hasAnnotation, isHandledByRuntime, Waiting, type KubeObject, type Run } from '@pentad/shared-runtime';
import { LEDGER_ANNOTATION } from '../api/names.ts';
import { Ledger } from './ledger.ts';

/** With no ledger at all the Go provider came first, and a move may have taken the status that showed its work. */
export function mayHaveBuilt({ object, ownership }: Run<KubeObject>): boolean {
  const fromGoProvider = ownership.inherited && !hasAnnotation(object, LEDGER_ANNOTATION);
  return fromGoProvider || new Ledger(object).ids.length > 0;
}

/**
 * Throws a deletion's error on, unless the object never got into Azure, as with a wrong subscription. It then has
 * nothing there to wait for.
 */
export function releaseIfUnbuilt<T extends KubeObject>(
  run: Run<T>,
  error: unknown,
  isBuilt: (run: Run<T>) => boolean,
): void {
  if (isHandledByRuntime(error, run.signal) || error instanceof Waiting || isBuilt(run)) throw error;
  run.log.info({ error }, 'releasing an object for which nothing was ever made');
}
