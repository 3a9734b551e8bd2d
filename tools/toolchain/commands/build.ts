import { stat } from 'node:fs/promises';
import path from 'node:path';
import { buildPackage } from '../bundle.js';
import { PROVIDER_OPTION, runCommand } from '../command.ts';
import { commandPackages, packageDirectory, ROOT, selectProviders, UserError } from '../workspace.js';

await runCommand({ usage: 'npm run build -- [--provider NAME]...', options: PROVIDER_OPTION }, async ({ provider }) => {
  for (const name of provider ? selectProviders(provider) : commandPackages()) {
    const files = await buildPackage(packageDirectory(name)).catch((error: unknown) => {
      throw new UserError(`${name}: ${(error as Error).message}`, { cause: error });
    });
    for (const file of files) {
      console.log(`${path.relative(ROOT, file)}  ${Math.round((await stat(file)).size / 1024)} KiB`);
    }
  }
});
