import path from 'node:path';
import { reportUserErrors } from '@pentad/toolchain/command';
import { runJest, splitProviders } from '@pentad/toolchain/jest';
import { providerNames } from '@pentad/toolchain/workspace';
import { installClusterApi } from './cluster/programs.ts';

await reportUserErrors(async () => {
  const { providers, rest } = splitProviders(process.argv.slice(2));
  await installClusterApi();
  const others = providers.length > 0 ? providerNames().filter((name) => !providers.includes(name)) : [];
  const ignored = others.map((name) => `--testPathIgnorePatterns=/test/${name}[^/]*$`);
  const config = path.join(import.meta.dirname, '../jest.config.js');
  const env = { ...process.env, PENTAD_PROVIDERS: providers.join() };
  process.exitCode = await runJest([...rest, `--config=${config}`, ...ignored], env);
});
