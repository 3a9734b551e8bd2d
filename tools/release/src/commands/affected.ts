import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { selectProviders } from '@pentad/toolchain/workspace';
import { affectedSince } from '../nx/affected.ts';

await runCommand(
  {
    usage: 'npm run affected -- [--base COMMIT] [--provider NAME[,NAME]...]...',
    options: { ...PROVIDER_OPTION, base: { type: 'string' } },
  },
  async ({ base, provider = [] }) => {
    // A workflow passes its inputs as they are, and an unset one as empty text.
    const chosen = selectProviders(provider.flatMap((names) => names.split(/[\s,]+/)).filter(Boolean));
    const { providers, shared } = await affectedSince(base);
    console.log(`providers=${JSON.stringify(providers.filter((name) => chosen.includes(name)))}\nshared=${shared}`);
  },
);
