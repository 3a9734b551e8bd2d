import { Stalled, type Job } from '@pentad/shared-runtime';
import { stringifyWithBigInts } from '@pentad/shared-runtime/data';
import { TalosError } from './error.ts';
import { inspectMachineConfig, type ConfigFacts } from './facts.ts';
import { renderMachineConfig, type RenderedConfig, type RenderRequest } from './render.ts';

const SMALL_TEXT = 40 * 1024;
const SMALL_COUNT = 20;
/** An alias can stand for far more than its text. */
const isSmallText = (text: string): boolean => text.length <= SMALL_TEXT && !/(?:^|[\s[{,])&[^\s&]/.test(text);

export const renderJob: Job<RenderRequest, RenderedConfig> = {
  name: 'rendering the machine config',
  run(request) {
    try {
      return renderMachineConfig(request);
    } catch (error) {
      // A refusal of the user's input is not retried: only a change can help.
      throw error instanceof TalosError ? new Stalled('InvalidConfig', error.message) : error;
    }
  },
  isSmall({ base, configPatches = [], strategicPatches = [] }) {
    const operations = stringifyWithBigInts(configPatches);
    const all = [base.type === 'none' ? base.data : '', operations, ...strategicPatches.map(({ text }) => text)].join(
      '\n',
    );
    return strategicPatches.length <= SMALL_COUNT && isSmallText(all) && !/\bcopy\b/.test(all);
  },
};

export const inspectJob: Job<string, ConfigFacts> = {
  name: 'reading a machine config',
  run: inspectMachineConfig,
  isSmall: isSmallText,
};
