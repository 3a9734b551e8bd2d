import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { selectProviders } from '@pentad/toolchain/workspace';
import { affectedProviders } from '../nx/affected.ts';

await runCommand(
  {
    usage: 'npm run affected -- [--base COMMIT] [--provider NAME[,NAME]...]...',
    options: { ...PROVIDER_OPTION, base: { type: 'string' } },
  },
  async ({ base, provider = [] }) => {
    // A workflow passes its inputs as they are, and an unset one as empty text.
    const chosen = selectProviders(provider.flatMap((names) => names.split(/[\s,]+/)).filter(Boolean));
    const affected = base ? await affectedProviders(base) : chosen;
    console.log(JSON.stringify(chosen.filter((name) => affected.includes(name))));
  },
);
