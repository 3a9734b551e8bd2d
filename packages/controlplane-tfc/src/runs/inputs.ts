import { sha256 } from '@pentad/shared-runtime/data';
import type { RootModule } from '../module/root-module.ts';
import type { Session } from './session.ts';
import { observeVariables, type VariablePlan } from './variables.ts';

export interface Inputs {
  rootModule: RootModule;
  /** Changes just when a new run is called for. */
  hash: string;
  /** The values from Secrets that the workspace lacks. */
  writes: VariablePlan['writes'];
}

export async function observeInputs(session: Session, rootModule: RootModule): Promise<Inputs> {
  const { versions, writes } = await observeVariables(session);
  const hash = sha256(JSON.stringify([rootModule.watchedText(), versions])).slice(0, 16);
  return { rootModule, hash, writes };
}
