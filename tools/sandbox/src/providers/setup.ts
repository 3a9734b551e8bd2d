import { existsSync } from 'node:fs';
import path from 'node:path';
import type { CrdManifest } from '@pentad/shared-runtime';
import { importExport, providerDirectory } from '@pentad/toolchain/providers';
import type { ServiceContext } from '../sandbox.ts';
import type { Services } from './installed.ts';

/** What `packages/<name>/sandbox/setup.ts` exports as `setup`. */
export interface ProviderSetup<Started extends Services = Services> {
  /** CRDs of other projects that the provider works with. */
  crds?: () => CrdManifest[] | Promise<CrdManifest[]>;
  /** For every instance of the bundle, the idle one that serves webhooks to tests included. */
  env?: Record<string, string>;
  args?: string[];
  /** Starts simulators and stand-ins. The demo and `npm start` call it; a test asks with `sandbox.startServices`. */
  start?: (context: ServiceContext) => Promise<Started>;
}

export async function loadSetup(name: string): Promise<ProviderSetup> {
  const file = path.join(providerDirectory(name), 'sandbox/setup.ts');
  return existsSync(file) ? importExport(file, 'setup') : {};
}
