import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { selectProviders } from '@pentad/toolchain/workspace';
import { tellStories } from '../demo/tell.ts';
import { keepOpen } from './keep-open.ts';
import { onStage } from './stage.ts';

await runCommand(
  {
    usage: 'npm run demo -- [--provider NAME]... [--keep]',
    options: { ...PROVIDER_OPTION, keep: { type: 'boolean' } },
  },
  async ({ provider, keep = false }) => {
    await onStage(selectProviders(provider), async (stage) => {
      await tellStories(stage, { keep });
      if (keep) await keepOpen(stage);
      stage.narrator.chapter(`Done in ${Math.round(process.uptime())} s`);
    });
  },
);
