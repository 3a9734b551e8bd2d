import { Namespace } from '@pentad/shared-runtime';
import type { Stage } from '../commands/stage.ts';
import { loadStory } from './story.ts';

/** Runs every provider's story, then cleans each up in reverse order. */
export async function tellStories({ sandbox, narrator, services }: Stage, { keep }: { keep: boolean }): Promise<void> {
  const endings = [];
  for (const [name, started] of services) {
    const story = await loadStory(name);
    if (!story) continue;
    const namespace = `demo-${sandbox.provider(name).name}`;
    await sandbox.client.create(Namespace, { metadata: { name: namespace } });
    const context = { sandbox, narrator, namespace, services: started };
    narrator.chapter(story.title);
    await story.run(context);
    endings.unshift({ story, context });
  }
  for (const { story, context } of keep ? [] : endings) {
    narrator.chapter(`Cleaning up: ${story.title}`);
    await story.cleanUp(context);
  }
}
