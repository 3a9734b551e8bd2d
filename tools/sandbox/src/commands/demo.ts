import { Namespace } from '@pentad/shared-runtime';
import { commandsToTry, endStory, PROVIDERS, tellStory } from '@pentad/story';
import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { selectProviders } from '@pentad/toolchain/workspace';
import { loadStory } from '../demo/story.ts';
import { tellStories } from '../demo/tell.ts';
import { keepOpen } from './keep-open.ts';
import { onStage, type Stage } from './stage.ts';

const NAMESPACE = 'demo';

await runCommand(
  {
    usage: 'npm run demo -- [--provider NAME]... [--keep]',
    options: { ...PROVIDER_OPTION, keep: { type: 'boolean' } },
  },
  ({ provider, keep = false }) => (provider ? showExamples(selectProviders(provider), keep) : showWholeStory(keep)),
);

function showWholeStory(keep: boolean): Promise<never> {
  return onStage(PROVIDERS, async (stage) => {
    const setting = { ...stage, namespace: NAMESPACE };
    await stage.sandbox.client.create(Namespace, { metadata: { name: NAMESPACE } });
    await tellStory(setting);
    if (keep) await keepOpen(stage, { commands: commandsToTry(NAMESPACE) });
    await endStory(setting);
    sayDone(stage);
  });
}

async function showExamples(chosen: string[], keep: boolean): Promise<never> {
  const needed = (await Promise.all(chosen.map(loadStory))).flatMap((story) => story?.needs ?? []);
  return onStage([...new Set([...chosen, ...needed])], async (stage) => {
    const services = new Map([...stage.services].filter(([name]) => chosen.includes(name)));
    await tellStories({ ...stage, services }, { keep });
    if (keep) await keepOpen(stage);
    sayDone(stage);
  });
}

function sayDone({ narrator }: Stage): void {
  narrator.chapter(`Done in ${Math.round(process.uptime())} s`);
}
