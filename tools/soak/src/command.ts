import { randomInt } from 'node:crypto';
import { cp } from 'node:fs/promises';
import path from 'node:path';
import { PrivateSandbox } from '@pentad/sandbox';
import { describeError } from '@pentad/shared-runtime';
import { parseDuration } from '@pentad/shared-runtime/time';
import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { ROOT, selectProviders, UserError } from '@pentad/toolchain/workspace';
import { soak } from './soak.ts';

await runCommand(
  {
    usage: 'npm run soak -- [--provider NAME]... [--seed TEXT] [--duration 10m]',
    options: { ...PROVIDER_OPTION, seed: { type: 'string' }, duration: { type: 'string' } },
  },
  async ({ provider, seed = String(randomInt(1e6)), duration = '10m' }) => {
    const providers = selectProviders(provider);
    const durationMs = durationOf(duration);
    console.log(`Soaking ${providers.join(', ')} for ${duration}, with seed ${seed}.`);
    const sandbox = await PrivateSandbox.start({ providers });
    try {
      await soak(sandbox, { providers, seed, durationMs, say: console.log });
    } catch (error) {
      const logs = path.join(ROOT, '.cache/soak', encodeURIComponent(seed));
      await cp(path.join(sandbox.access.directory, 'logs'), logs, { recursive: true });
      console.error(
        `${describeError(error)}\nFAILED with --seed ${seed} --duration ${duration}. The logs are in ${logs}.`,
      );
      process.exitCode = 1;
    }
    await sandbox.stop();
    process.exit();
  },
);

function durationOf(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new UserError(`--duration: ${describeError(error)}`, { cause: error });
  }
}
