import path from 'node:path';
import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { loadProvider } from '@pentad/toolchain/providers';
import { providerNames, selectProviders } from '@pentad/toolchain/workspace';
import { versionFolder } from '../clusterctl/repository.ts';
import { packProvider, packRuntime } from '../npm/pack.ts';
import { packageProvider, writeClusterctlConfig } from '../package.ts';
import { outputFolder, PLACEHOLDER_REPOSITORY, repositorySetting } from '../settings.ts';

await runCommand(
  {
    usage: 'npm run package -- [--provider NAME]... [--runtime] [--cli] [--output DIR]',
    options: { ...PROVIDER_OPTION, runtime: { type: 'boolean' }, cli: { type: 'boolean' }, output: { type: 'string' } },
  },
  async (options) => {
    const output = outputFolder(options.output, process.env);
    const repository = repositorySetting(process.env) ?? PLACEHOLDER_REPOSITORY;
    if (options.runtime) console.log(await packRuntime(path.join(output, 'assets/shared-runtime')));
    const isEverything = !options.provider && !options.runtime;
    if (options.cli ?? isEverything) console.log(await packProvider({ name: 'cli' }, path.join(output, 'assets/cli')));
    if ((options.runtime ?? options.cli) && !options.provider) return;

    for (const name of selectProviders(options.provider)) {
      const provider = await loadProvider(name);
      const { assets } = await packageProvider(provider, { repository, output });
      console.log(`${path.join(output, 'release', versionFolder(provider))}\n${assets}`);
    }
    console.log(await writeClusterctlConfig(await Promise.all(providerNames().map(loadProvider)), output));
    if (repository === PLACEHOLDER_REPOSITORY) {
      console.error(`The manifests name images in ${repository}. Set PENTAD_REPOSITORY to where you publish them.`);
    }
  },
);
