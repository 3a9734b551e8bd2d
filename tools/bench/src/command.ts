import { readFile, writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { run } from '@pentad/sandbox';
import { PROVIDER_OPTION, runCommand } from '@pentad/toolchain/command';
import { ROOT, selectProviders, UserError } from '@pentad/toolchain/workspace';
import { format, resolveConfig } from 'prettier';
import { measureStatus } from './cli.ts';
import { measureFootprints } from './footprints.ts';
import { measureProvider } from './providers.ts';
import { tableOf, type Row } from './rows.ts';
import { measureStalls } from './stalls.ts';
import { compareTwins, goRuntimeVersion } from './twins.ts';

const PAGE = path.join(ROOT, 'docs/performance.md');
const GENERATED = /(?<=<!-- npm run bench writes from here -->\n)[^]*(?=<!-- to here -->)/;
const ROUNDS = 5;

const PARTS: Record<string, (providers: string[]) => AsyncGenerator<Row[]>> = {
  async *twins() {
    yield await compareTwins(ROUNDS);
  },
  async *footprints(providers) {
    yield await measureFootprints(providers);
  },
  async *cli(providers) {
    yield await measureStatus(providers);
  },
  async *providers(providers) {
    for (const name of providers) yield await measureProvider(name);
  },
  async *stalls(providers) {
    for (const name of providers) yield await measureStalls(name);
  },
};

await runCommand(
  {
    usage: `npm run bench -- [--only ${Object.keys(PARTS).join('|')}] [--provider NAME]...`,
    options: { ...PROVIDER_OPTION, only: { type: 'string' } },
  },
  async ({ provider, only }) => {
    const parts = Object.entries(PARTS).filter(([name]) => name === (only ?? name));
    if (parts.length === 0) throw new UserError(`--only takes one of: ${Object.keys(PARTS).join(', ')}.`);
    const rows = [];
    for (const [, measure] of parts) {
      for await (const found of measure(selectProviders(provider))) {
        console.log(`${tableOf(found)}\n`);
        rows.push(...found);
      }
    }
    // The page holds the figures of one whole run, or none.
    if (only === undefined && provider === undefined) await writePage(rows);
    process.exit();
  },
);

async function writePage(rows: readonly Row[]): Promise<void> {
  const versionOf = async (program: string, flag: string): Promise<string> =>
    /\d+\.\d+\.\d+/.exec((await run(program, [flag], { env: { HOME: os.homedir() } })).stdout)?.[0] ?? 'unknown';
  const machine =
    `Measured on ${new Date().toISOString().slice(0, 10)}, in one run, on ${os.availableParallelism()} cores ` +
    `(${os.cpus()[0]?.model.trim() ?? os.arch()}) and ${Math.round(os.totalmem() / 2 ** 30)} GiB, with Node ${process.versions.node}, ` +
    `Kubernetes ${await versionOf('kube-apiserver', '--version')}, Go ${await versionOf('go', 'version')} and ` +
    `controller-runtime ${await goRuntimeVersion()}.`;
  const text = (await readFile(PAGE, 'utf8')).replace(GENERATED, () => `\n${machine}\n\n${tableOf(rows)}\n\n`);
  await writeFile(PAGE, await format(text, { ...(await resolveConfig(PAGE)), filepath: PAGE }));
  console.log(`Wrote ${path.relative(ROOT, PAGE)}.`);
}
