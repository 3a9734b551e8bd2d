import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { loadProvider } from '@pentad/toolchain/providers';
import { selectProviders, UserError } from '@pentad/toolchain/workspace';
import { publishProvider } from '../publish.ts';
import { outputFolder, repositorySetting } from '../settings.ts';

await runCommand(
  {
    usage: 'npm run release:publish -- (--provider NAME)... | --tag NAME@VERSION [--output DIR]',
    options: { ...PROVIDER_OPTION, tag: { type: 'string' }, output: { type: 'string' } },
  },
  async (options) => {
    const repository = repositorySetting(process.env);
    if (repository === undefined) throw new UserError('Set PENTAD_REPOSITORY to the registry path to publish to.');
    const [tagged, version] = options.tag?.split('@') ?? [];
    const chosen = tagged === undefined ? options.provider : [tagged];
    if (!chosen || (options.provider && options.tag)) throw new UserError('Give either --provider or --tag.');

    const output = outputFolder(options.output, process.env);
    for (const name of selectProviders(chosen)) {
      const provider = await loadProvider(name);
      if (tagged !== undefined && version !== provider.version) {
        throw new UserError(`This checkout has ${name}@${provider.version}, not ${options.tag ?? ''}.`);
      }
      const { images, chart, clusterctl } = await publishProvider(provider, { repository, output }, process.env);
      for (const { reference, digest } of [...images, chart, clusterctl]) console.log(`${reference}@${digest}`);
    }
  },
);
