import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { run, writeFiles } from '@pentad/release';
import { parseWith } from '@pentad/shared-runtime';
import { findProgram, runInForeground, withLock } from '@pentad/toolchain/command';
import { UserError } from '@pentad/toolchain/workspace';
import * as z from 'zod';

export const CORE_VERSION = 'v1.13.5';

const MODULE = 'sigs.k8s.io/cluster-api';
export const CACHE =
  process.env.PENTAD_CACHE ?? path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'pentad');
const HOME = path.resolve(CACHE, `${process.platform}-${process.arch}-cluster-api-${CORE_VERSION}`);
const REPOSITORY = path.join(HOME, 'cluster-api', CORE_VERSION);

/** Cluster API's own programs and manifests, in the per-user cache. */
export const CLUSTER_API = {
  manager: path.join(HOME, 'bin/cluster-api'),
  clusterctl: path.join(HOME, 'bin/clusterctl'),
  /** Lies in a local clusterctl repository. */
  components: path.join(REPOSITORY, 'core-components.yaml'),
};

/** Builds them from the Go module, unless that has been done. The components are written last. */
export async function installClusterApi(): Promise<void> {
  if (existsSync(CLUSTER_API.components)) return;
  if (!findProgram('go', process.env)) throw new UserError('The interop suite needs Go 1.25 or later on PATH.');
  await withLock(path.join(HOME, 'lock'), async () => {
    if (existsSync(CLUSTER_API.components)) return;
    console.error(`Building Cluster API ${CORE_VERSION} into ${HOME}. This happens once, and takes some minutes.`);
    const options = { cwd: HOME, env: { ...process.env, CGO_ENABLED: '0', GOBIN: path.join(HOME, 'bin') } };
    const packages = [MODULE, `${MODULE}/cmd/clusterctl`].map((name) => `${name}@${CORE_VERSION}`);
    if ((await runInForeground('go', ['install', ...packages], options)) !== 0) {
      throw new UserError('go install failed. Run the command again to retry.');
    }
    const located = await run('go', ['mod', 'download', '-json', `${MODULE}@${CORE_VERSION}`], options);
    const { Dir: source } = parseWith(z.object({ Dir: z.string() }), JSON.parse(located), 'the answer of go mod');
    await writeFiles(REPOSITORY, {
      'metadata.yaml': await readFile(path.join(source, 'metadata.yaml')),
      [path.basename(CLUSTER_API.components)]: await run('kubectl', ['kustomize', path.join(source, 'config/default')]),
    });
  });
}
