import { existsSync } from 'node:fs';
import path from 'node:path';
import type { CrdManifest } from '@pentad/shared-runtime';
import { importExport, providerDirectory } from '@pentad/toolchain/providers';
import type { Sandbox } from '../sandbox.ts';

export interface ServiceContext {
  sandbox: Sandbox;
  /** Set when a test starts services for its own namespace. Whatever watches the cluster should keep to it. */
  namespace?: string;
  /** Has something stopped when the sandbox, or the test, ends. */
  defer: (stop: () => unknown) => void;
}

/** How a bundle reaches the services that were started for it. Add what the demo and the tests need of them. */
export interface Services {
  env?: Record<string, string>;
  args?: string[];
  /** For the user's shell: written to `DIR/env` by `npm start`. */
  exports?: Record<string, string>;
}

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
