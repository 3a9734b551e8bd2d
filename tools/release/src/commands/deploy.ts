import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { loadProvider } from '@pentad/toolchain/providers';
import { selectProviders, UserError } from '@pentad/toolchain/workspace';
import { deploy, type Deployment } from '../deploy.ts';
import { outputFolder, OWN_PLATFORM, PLACEHOLDER_REPOSITORY, repositorySetting } from '../settings.ts';

await runCommand(
  {
    usage:
      'npm run deploy -- [--provider NAME]... [--kind CLUSTER | --archives] [--with helm|clusterctl] [--output DIR]',
    options: {
      ...PROVIDER_OPTION,
      kind: { type: 'string' },
      archives: { type: 'boolean' },
      with: { type: 'string', default: 'helm' },
      output: { type: 'string' },
    },
  },
  async ({ provider, kind, archives, with: installer, output }) => {
    if (installer !== 'helm' && installer !== 'clusterctl') throw new UserError('--with takes helm or clusterctl.');
    if (kind !== undefined && archives) throw new UserError('Give either --kind or --archives.');
    const images: Deployment['images'] =
      kind === undefined ? { to: archives ? 'archives' : 'registry' } : { to: 'kind', cluster: kind };
    const repository = repositorySetting(process.env);
    if (repository === undefined && images.to === 'registry') {
      throw new UserError(
        'Set PENTAD_REPOSITORY to a registry that the nodes can pull from, or give --kind or --archives.',
      );
    }
    const providers = await Promise.all(selectProviders(provider).map(loadProvider));
    const env = images.to === 'kind' ? { ...process.env, PENTAD_PLATFORMS: OWN_PLATFORM } : process.env;
    const places = { repository: repository ?? PLACEHOLDER_REPOSITORY, output: outputFolder(output, env) };
    await deploy({ providers, images, installer, ...places }, env);
  },
);
