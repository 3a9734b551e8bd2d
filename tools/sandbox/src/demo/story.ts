import { existsSync } from 'node:fs';
import path from 'node:path';
import { importExport, providerDirectory } from '@pentad/toolchain/providers';
import type { Services } from '../providers/installed.ts';
import type { Sandbox } from '../sandbox.ts';
import type { Narrator } from './narrator.ts';

export interface DemoContext<Started extends Services = Services> {
  sandbox: Sandbox;
  narrator: Narrator;
  /** Made for this story. */
  namespace: string;
  /** What the provider's `setup.start` returned. */
  services: Started;
}

/** What `packages/<name>/sandbox/demo.ts` exports as `demo`. The provider is already running. */
export interface DemoStory<Started extends Services = Services> {
  title: string;
  /** Other providers that must be running too. Their own stories are told only if they were chosen. */
  needs?: string[];
  /** Applies the example and follows it until it has converged. */
  run(context: DemoContext<Started>): Promise<void>;
  /** Deletes it, and shows that nothing is left. `--keep` leaves this out. */
  cleanUp(context: DemoContext<Started>): Promise<void>;
}

export async function loadStory(name: string): Promise<DemoStory | undefined> {
  const file = path.join(providerDirectory(name), 'sandbox/demo.ts');
  return existsSync(file) ? importExport(file, 'demo') : undefined;
}
