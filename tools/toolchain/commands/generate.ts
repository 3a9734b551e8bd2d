import { generateChart, generateProjects } from '@pentad/release';
import type { Provider } from '@pentad/shared-runtime';
import { PROVIDER_OPTION, runCommand } from '../command.ts';
import { refresh, staleFiles, type Generated } from '../generated.ts';
import { generateApiReference } from '../generators/api-reference.ts';
import { generateCommands } from '../generators/commands.ts';
import { generateCrds } from '../generators/crds.ts';
import { loadProvider } from '../providers.ts';
import { ROOT, selectProviders, UserError } from '../workspace.js';

/** Each runs once for each provider. */
const GENERATORS: ((provider: Provider) => Generated | Promise<Generated>)[] = [
  generateCrds,
  generateApiReference,
  generateChart,
  generateProjects,
  generateCommands,
];

await runCommand(
  {
    usage: 'npm run generate -- [--provider NAME]... [--check]',
    options: { ...PROVIDER_OPTION, check: { type: 'boolean' } },
  },
  async (options) => {
    const stale = [];
    for (const name of selectProviders(options.provider)) {
      const provider = await loadProvider(name);
      for (const generate of GENERATORS) {
        stale.push(...(await (options.check ? staleFiles : refresh)(ROOT, await generate(provider))));
      }
    }
    if (options.check && stale.length > 0) {
      throw new UserError(`These files are out of date. Run \`npm run generate\`.\n  ${stale.join('\n  ')}`);
    }
    for (const file of stale) console.log(`updated ${file}`);
  },
);
