import { sha256 } from '@pentad/shared-runtime/data';
import { renderRootModule, watchedText, type ModuleCall } from '../module/root-module.ts';
import type { Session } from './session.ts';
import { observeVariables, type VariablePlan } from './variables.ts';

export interface Inputs {
  rootModule: string;
  /** Changes just when a new run is called for. */
  hash: string;
  /** The values from Secrets that the workspace lacks. */
  writes: VariablePlan['writes'];
}

export async function observeInputs(session: Session, call: ModuleCall): Promise<Inputs> {
  const { spec } = session.object;
  const { versions, writes } = await observeVariables(session);
  const hash = sha256(JSON.stringify([watchedText(spec, call), versions])).slice(0, 16);
  return { rootModule: renderRootModule(spec, call), hash, writes };
}
