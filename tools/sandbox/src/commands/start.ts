import path from 'node:path';
import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { selectProviders } from '@pentad/toolchain/workspace';
import { clearReady, keepOpen } from './keep-open.ts';
import { onStage } from './stage.ts';

await runCommand(
  { usage: 'npm start -- [--provider NAME]... [--dir DIR]', options: { ...PROVIDER_OPTION, dir: { type: 'string' } } },
  async ({ provider, dir }) => {
    const providers = selectProviders(provider);
    // npm moves to the root of the checkout, and records where the user was.
    const directory = dir === undefined ? undefined : path.resolve(process.env.INIT_CWD ?? '', dir);
    if (directory !== undefined) clearReady(directory);
    await onStage(providers, (stage) => keepOpen(stage, { directory }));
  },
);
